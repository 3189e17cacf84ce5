"""An xDS-enabled gRPC server that answers with its name. Its arguments are ADDRESS and NAME."""

import sys
from concurrent.futures import ThreadPoolExecutor

import grpc

address, name = sys.argv[1:3]
answer = grpc.unary_unary_rpc_method_handler(lambda _request, _context: name.encode())
handler = grpc.method_handlers_generic_handler(
    "shop.Checkout", {"Who": answer, "Pay": answer}
)
server = grpc.server(ThreadPoolExecutor(4), handlers=[handler], xds=True)
# TLS where the control plane asks for it, and plain text elsewhere.
credentials = grpc.xds_server_credentials(grpc.insecure_server_credentials())
server.add_secure_port(address, credentials)
server.start()
server.wait_for_termination()
