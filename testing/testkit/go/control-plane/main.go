// Command control-plane is an ADS server built on go-control-plane, which is given whole snapshots.
//
// It prints the address that it listens on. Then it reads one JSON list of resources a line,
// and prints "applied" after each.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"

	core "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	discovery "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"github.com/envoyproxy/go-control-plane/pkg/cache/v3"
	xdslog "github.com/envoyproxy/go-control-plane/pkg/log"
	"github.com/envoyproxy/go-control-plane/pkg/server/v3"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/grpc"
)

const everyNode = "every node"

type constantNodeHash struct{}

func (constantNodeHash) ID(*core.Node) string { return everyNode }

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: control-plane ADDRESS")
	}
	listener, err := net.Listen("tcp", os.Args[1])
	if err != nil {
		log.Fatal(err)
	}

	// In ADS mode the cache would hold back any request that does not name all of its resources.
	const adsMode = false
	logger := xdslog.LoggerFuncs{WarnFunc: log.Printf, ErrorFunc: log.Printf}
	snapshots := cache.NewSnapshotCache(adsMode, constantNodeHash{}, logger)
	// No options, so that clients meet grpc-go's default limit on pings.
	grpcServer := grpc.NewServer()
	xdsServer := server.NewServer(context.Background(), snapshots, logCallbacks())
	discovery.RegisterAggregatedDiscoveryServiceServer(grpcServer, xdsServer)
	go func() { log.Fatal(grpcServer.Serve(listener)) }()
	fmt.Println(listener.Addr())

	if err := applySnapshots(os.Stdin, snapshots); err != nil {
		log.Fatal(err)
	}
}

func applySnapshots(input io.Reader, snapshots cache.SnapshotCache) error {
	decoder := json.NewDecoder(input)
	for {
		var resources []encodedResource
		if err := decoder.Decode(&resources); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		snapshot, err := newSnapshot(resources)
		if err != nil {
			return err
		}
		if err := snapshots.SetSnapshot(context.Background(), everyNode, snapshot); err != nil {
			return err
		}
		fmt.Println("applied")
	}
}

// logCallbacks reports streams and rejections, for tests to wait on.
func logCallbacks() server.Callbacks {
	opened := func(variant string) func(context.Context, int64, string) error {
		return func(context.Context, int64, string) error {
			log.Printf("%s stream opened", variant)
			return nil
		}
	}
	requested := func(typeURL string, rejection *status.Status) error {
		if rejection != nil {
			log.Printf("NACK of %s: %s", typeURL, rejection.GetMessage())
		}
		return nil
	}
	return server.CallbackFuncs{
		StreamOpenFunc:      opened("sotw"),
		DeltaStreamOpenFunc: opened("delta"),
		StreamRequestFunc: func(_ int64, request *discovery.DiscoveryRequest) error {
			return requested(request.GetTypeUrl(), request.GetErrorDetail())
		},
		StreamDeltaRequestFunc: func(_ int64, request *discovery.DeltaDiscoveryRequest) error {
			return requested(request.GetTypeUrl(), request.GetErrorDetail())
		},
	}
}
