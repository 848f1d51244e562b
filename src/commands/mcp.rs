//! `mcp`: the tools for agents on standard I/O, answered from the store or by a daemon.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, bail};
use serde_json::{Value, json};
use tributary_server::{serve_mcp, use_tool};
use tributary_service::{Config, Service};

use crate::remote::Remote;

pub(super) fn run(path: &Path, server: Option<&str>) -> Result<()> {
    if let Some(server) = server {
        let remote = Remote::new(server)?;
        let ask = move |name: &str, arguments| {
            ask(&remote, name, &arguments).map_err(|error| format!("{error:#}"))
        };
        return Ok(serve_mcp(ask)?);
    }
    let config = Arc::new(Config::load(path)?);
    // An agent's host keeps this running for days, and the store may be made or replaced meanwhile.
    Ok(serve_mcp(move |name, arguments| {
        let service = Service::new(config.clone(), super::local_user());
        // Whoever runs this is told why the store can't be opened. A daemon would keep that in its log.
        service.read().map_err(|error| error.to_string())?;
        use_tool(&service, name, arguments)
    })?)
}

fn ask(remote: &Remote, name: &str, arguments: &Value) -> Result<Value> {
    let params = json!({ "name": name, "arguments": arguments });
    let call = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params });
    let mut answer: Value = remote.read(remote.post("mcp", &call)?)?;
    let structured = answer.pointer_mut("/result/structuredContent").map(Value::take);
    match (&answer["result"]["content"][0]["text"], structured) {
        (Value::String(why), _) if answer["result"]["isError"] == true => bail!("{why}"),
        (_, Some(structured)) => Ok(structured),
        (text @ Value::String(_), _) => Ok(text.clone()),
        _ => bail!("the daemon gave no result: {}", answer["error"]["message"]),
    }
}
