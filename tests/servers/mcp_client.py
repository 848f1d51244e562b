"""Drives the MCP tools with the official Python client: on standard I/O, over HTTP, and through both.

usage: mcp_client.py BINARY URL ADMIN_TOKEN OUTSIDER_TOKEN
It runs in the folder of the sample shop, whose insights are published, and whose `orders` has a term.
"""

import asyncio
import sqlite3
import sys
from contextlib import asynccontextmanager

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

BINARY, URL, ADMIN, OUTSIDER = sys.argv[1:]
shop = sqlite3.connect("shop.db")


def local(mode, token=None):
    env = {"TRIBUTARY_SERVER": URL, "TRIBUTARY_TOKEN": token} if token else {}
    return Client(StdioServerParameters(command=BINARY, args=["mcp"], env=env), mode=mode)


@asynccontextmanager
async def remote(mode, token):
    async with (
        httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=120) as http,
        Client(streamable_http_client(f"{URL}/mcp", http_client=http), mode=mode) as client,
    ):
        yield client


async def call(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return result.structured_content or result.content[0].text


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result
    return result.content[0].text


async def as_admin(client):
    tools = (await client.list_tools()).tools
    names = ["search", "lookup_entry", "get_context", "find_join_path", "trace_lineage"]
    assert [tool.name for tool in tools] == names
    assert all(tool.annotations.read_only_hint and tool.input_schema["properties"] for tool in tools)

    found = await call(client, "search", query="column:email type=table", limit=None)
    assert [hit["name"] for hit in found["results"]] == ["shop.main.customers"], found
    assert (await call(client, "lookup_entry"))["sources"][0]["name"] == "shop"
    assert (await call(client, "lookup_entry", entry="shop.main"))["totalChildren"] == 8
    orders = await call(client, "lookup_entry", entry="orders")
    assert orders["aspects"]["schema"]["fields"] and any(
        "customer_id" in str(link.get("joins")) for link in orders["links"]
    )
    assert "schema" in await refusal(client, "lookup_entry", entry="orders", aspects=["shema"])
    assert (await call(client, "lookup_entry", entry="orders@customer_id"))["dataType"] == "INTEGER"

    tables = ["orders", "customers"]
    context = await call(client, "get_context", tables=tables)
    for word in ["customer_id", "What was bought", "Purchase", "JOIN"]:
        assert word in context, (word, context)
    for budget in [600, 1500]:
        short = await call(client, "get_context", tables=tables, budget=budget)
        assert len(short) <= budget < len(context) and all(table in short for table in tables), short

    path = await call(client, "find_join_path", **{"from": "customers", "to": "categories"})
    assert [join["to"].split(".")[-1] for join in path["joins"]] == ["orders", "order_items", "products", "categories"]
    [joined], [items] = (
        shop.execute(f"SELECT count(*) {it}").fetchone() for it in [path["fromClause"], "FROM order_items"]
    )
    assert joined == items > 0, path
    assert path["runnerUp"]["joins"][0]["to"] == "shop.main.reviews", path
    composite = await call(client, "find_join_path", **{"from": "returns", "to": "order_items"})
    assert " AND " in composite["fromClause"] and shop.execute(f"SELECT 1 {composite['fromClause']}").fetchone()
    itself = await call(client, "find_join_path", **{"from": "categories", "to": "categories"})
    assert shop.execute(f"SELECT 1 {itself['fromClause']}").fetchone()

    traced = await call(client, "trace_lineage", entry="orders@customer_id", direction="down", depth=None, sql=True)
    assert traced["feeds"] and "orders" in traced["sql"][0]["text"], traced
    assert "`up`" in await refusal(client, "trace_lineage", entry="orders", direction="sideways")

    assert "orders" in await refusal(client, "lookup_entry", entry="ordres")
    assert "`query`" in await refusal(client, "search", qeury="x")
    assert "budget" in await refusal(client, "get_context", tables=tables, budget=1)
    try:
        await client.call_tool("delete_entry", {})
    except MCPError as error:
        assert "delete_entry" in str(error)
    else:
        raise AssertionError("there is a tool that writes")


async def as_outsider(client):
    assert (await call(client, "search", query="orders"))["results"] == []
    assert (await call(client, "lookup_entry"))["sources"] == []
    assert "shop" not in await refusal(client, "lookup_entry", entry="orders")
    assert "shop" not in await refusal(client, "get_context", tables=["orders"])
    assert "shop" not in await refusal(client, "trace_lineage", entry="orders")
    assert "shop" not in await refusal(client, "find_join_path", **{"from": "orders", "to": "customers"})


async def main():
    for mode in ["auto", "legacy"]:
        for connection, steps in [
            (local(mode), as_admin),
            (local(mode, ADMIN), as_admin),
            (remote(mode, ADMIN), as_admin),
            (local(mode, OUTSIDER), as_outsider),
            (remote(mode, OUTSIDER), as_outsider),
        ]:
            async with connection as client:
                await steps(client)
    async with local("auto", "wrong") as client:
        assert "TRIBUTARY_TOKEN" in await refusal(client, "search", query="orders")
    assert httpx2.post(f"{URL}/mcp", json={}).status_code == 401
    print("every tool answered")


asyncio.run(main())
