"""Prints the rows of the flight `lineage` as JSON.

usage: lineage_flight.py FLIGHT_URL TOKEN TICKET
"""

import json
import sys

from pyarrow import flight

url, token, ticket = sys.argv[1:]
options = flight.FlightCallOptions(headers=[(b"authorization", f"Bearer {token}".encode())])
edges = flight.connect(url).do_get(flight.Ticket(ticket), options).read_all()
edges.validate(full=True)
print(json.dumps(edges.to_pylist()))
