// Command auth-server stands in for the test server of contour-authserver, in Contour's suite.
// It allows a request whose path contains "allow", and adds the check's context to it as headers.
package main

import (
	"context"
	"flag"
	"log"
	"net"
	"strings"

	core "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	auth "github.com/envoyproxy/go-control-plane/envoy/service/auth/v3"
	envoytype "github.com/envoyproxy/go-control-plane/envoy/type/v3"
	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
)

type server struct{}

func (server) Check(_ context.Context, check *auth.CheckRequest) (*auth.CheckResponse, error) {
	request := check.GetAttributes().GetRequest().GetHttp()
	extensions := check.GetAttributes().GetContextExtensions()
	log.Printf("checking %s%s with the context %v", request.GetHost(), request.GetPath(), extensions)
	if !strings.Contains(request.GetPath(), "allow") {
		denied := &auth.DeniedHttpResponse{Status: &envoytype.HttpStatus{Code: envoytype.StatusCode_Unauthorized}}
		return &auth.CheckResponse{
			Status:       &status.Status{Code: int32(code.Code_PERMISSION_DENIED)},
			HttpResponse: &auth.CheckResponse_DeniedResponse{DeniedResponse: denied},
		}, nil
	}
	allowed := &auth.OkHttpResponse{}
	for key, value := range extensions {
		header := &core.HeaderValue{Key: "Auth-Context-" + key, Value: value}
		allowed.Headers = append(allowed.Headers, &core.HeaderValueOption{Header: header})
	}
	return &auth.CheckResponse{
		Status:       &status.Status{Code: int32(code.Code_OK)},
		HttpResponse: &auth.CheckResponse_OkResponse{OkResponse: allowed},
	}, nil
}

func main() {
	// The suite's Pods name the subcommand before its flags.
	flag.Parse()
	if flag.Arg(0) != "testserver" {
		log.Fatal("the only subcommand is testserver")
	}
	flags := flag.NewFlagSet("testserver", flag.ExitOnError)
	address := flags.String("address", ":9443", "where to listen")
	certificate := flags.String("tls-cert-path", "", "the server's certificate, which turns TLS on")
	key := flags.String("tls-key-path", "", "the certificate's key")
	flags.String("tls-ca-path", "", "ignored, as clients need no certificate")
	if err := flags.Parse(flag.Args()[1:]); err != nil {
		log.Fatal(err)
	}

	var options []grpc.ServerOption
	if *certificate != "" {
		identity, err := credentials.NewServerTLSFromFile(*certificate, *key)
		if err != nil {
			log.Fatal(err)
		}
		options = append(options, grpc.Creds(identity))
	}
	listener, err := net.Listen("tcp", *address)
	if err != nil {
		log.Fatal(err)
	}
	grpcServer := grpc.NewServer(options...)
	auth.RegisterAuthorizationServer(grpcServer, server{})
	log.Fatal(grpcServer.Serve(listener))
}
