// Command rival is go-control-plane, tuned for speed, which the benchmark compares with Steerway.
//
// It logs its address. Then it takes one command a line: "endpoints SERVICE REVISION",
// "cluster SERVICE REVISION" or "settle". Changes that have piled up are applied as one batch.
package main

import (
	"bufio"
	"context"
	"flag"
	"log"
	"net"
	"os"
	"runtime/debug"
	"strconv"
	"strings"

	discovery "github.com/envoyproxy/go-control-plane/envoy/service/discovery/v3"
	"github.com/envoyproxy/go-control-plane/pkg/resource/v3"
	"github.com/envoyproxy/go-control-plane/pkg/server/v3"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
)

const (
	// A fixed window turns off the pings by which grpc-go estimates bandwidth.
	window     = 1 << 20
	readBuffer = 4 << 10
	backlog    = 1 << 16
)

func main() {
	kind := flag.String("cache", "linear", "linear or snapshot")
	services := flag.Int("services", 1, "how many")
	identity := flag.String("identity", "", "the path of a .crt and a .key, without the ending")
	flag.Parse()

	store := newLinearStore()
	if *kind == "snapshot" {
		store = newSnapshotStore()
	}
	initial := newBatch()
	for service := range *services {
		initial.put(resource.ClusterType, service, 1)
		initial.put(resource.EndpointType, service, 1)
	}
	must(store.apply(initial))

	options := []grpc.ServerOption{
		grpc.ReadBufferSize(readBuffer),
		grpc.StaticStreamWindowSize(window),
		grpc.StaticConnWindowSize(window),
	}
	if *identity != "" {
		creds, err := credentials.NewServerTLSFromFile(*identity+".crt", *identity+".key")
		must(err)
		options = append(options, grpc.Creds(creds))
	}
	grpcServer := grpc.NewServer(options...)
	discovery.RegisterAggregatedDiscoveryServiceServer(grpcServer, server.NewServer(context.Background(), store, nil))
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	go func() { must(grpcServer.Serve(listener)) }()
	debug.FreeOSMemory()
	log.Printf("listening %s", listener.Addr())

	lines := make(chan string, backlog)
	go func() {
		for scanner := bufio.NewScanner(os.Stdin); scanner.Scan(); {
			lines <- scanner.Text()
		}
		os.Exit(0)
	}()
	for line := range lines {
		changes := newBatch()
		addCommand(line, changes)
		for range len(lines) {
			addCommand(<-lines, changes)
		}
		must(store.apply(changes))
	}
}

func addCommand(line string, changes batch) {
	words := strings.Fields(line)
	if words[0] == "settle" {
		debug.FreeOSMemory()
		return
	}
	service, err := strconv.Atoi(words[1])
	must(err)
	revision, err := strconv.Atoi(words[2])
	must(err)
	if words[0] == "cluster" {
		changes.put(resource.ClusterType, service, revision)
	} else {
		changes.put(resource.EndpointType, service, revision)
	}
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
