// Command grpc-server is an xDS-enabled gRPC server that answers with its name, and reports its load by ORCA.
package main

import (
	"context"
	"log"
	"net"
	"os"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	xdscredentials "google.golang.org/grpc/credentials/xds"
	"google.golang.org/grpc/orca"
	"google.golang.org/grpc/xds"

	"steerway.test/peers/textcodec"
)

func method(name, answer string) grpc.MethodDesc {
	info := &grpc.UnaryServerInfo{FullMethod: "/shop.Checkout/" + name}
	respond := func(ctx context.Context, _ any) (any, error) {
		// A report is sent only for a call that has asked for its recorder.
		orca.CallMetricsRecorderFromContext(ctx).SetQPS(100)
		return answer, nil
	}
	handler := func(_ any, ctx context.Context, decode func(any) error, intercept grpc.UnaryServerInterceptor) (any, error) {
		var request string
		if err := decode(&request); err != nil {
			return nil, err
		}
		return intercept(ctx, request, info, respond)
	}
	return grpc.MethodDesc{MethodName: name, Handler: handler}
}

func run(address, name string) error {
	load := orca.NewServerMetricsRecorder()
	load.SetApplicationUtilization(1)
	credentials, err := xdscredentials.NewServerCredentials(xdscredentials.ServerOptions{FallbackCreds: insecure.NewCredentials()})
	if err != nil {
		return err
	}
	server, err := xds.NewGRPCServer(grpc.Creds(credentials), grpc.ForceServerCodec(textcodec.Codec{}), orca.CallMetricsServerOption(load))
	if err != nil {
		return err
	}
	methods := []grpc.MethodDesc{method("Who", name), method("Pay", name)}
	server.RegisterService(&grpc.ServiceDesc{ServiceName: "shop.Checkout", Methods: methods}, nil)
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	return server.Serve(listener)
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: grpc-server ADDRESS NAME")
	}
	log.Fatal(run(os.Args[1], os.Args[2]))
}
