"""Opens flights and leaves them unread, until the daemon refuses one. It holds them until its input ends."""

import sys

from pyarrow import ArrowException, flight

held = []
try:
    while True:
        client = flight.connect(sys.argv[1], generic_options=[("grpc.http2.bdp_probe", 0)])
        held.append((client, client.do_get(flight.Ticket(b"columns"))))
        assert len(held) <= 64
except ArrowException as refusal:
    print(f"{len(held)} are open: {refusal}".replace("\n", " "), flush=True)
sys.stdin.read()
