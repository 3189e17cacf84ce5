// Command grpc-client reads one JSON command a line, makes its gRPC calls, and prints their outcomes.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"
	"sync"
	"time"

	"google.golang.org/genproto/googleapis/rpc/code"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	xdscredentials "google.golang.org/grpc/credentials/xds"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
	_ "google.golang.org/grpc/xds"

	"steerway.test/peers/textcodec"
)

type command struct {
	Target     string
	Method     string
	Count      int
	Headers    map[string]string
	Parallel   bool
	DeadlineMs int  `json:"deadline_ms"`
	KeepOpen   bool `json:"keep_open"`
}

func dial(target string) (*grpc.ClientConn, error) {
	// TLS where the control plane asks for it, and plain text elsewhere.
	options := xdscredentials.ClientOptions{FallbackCreds: insecure.NewCredentials()}
	credentials, err := xdscredentials.NewClientCredentials(options)
	if err != nil {
		return nil, err
	}
	return grpc.NewClient(target, grpc.WithTransportCredentials(credentials))
}

func (c command) outcome(channel *grpc.ClientConn) string {
	ctx, cancel := context.WithTimeout(context.Background(), time.Duration(c.DeadlineMs)*time.Millisecond)
	defer cancel()
	ctx = metadata.NewOutgoingContext(ctx, metadata.New(c.Headers))
	var name string
	if err := channel.Invoke(ctx, "/shop.Checkout/"+c.Method, "", &name, grpc.ForceCodec(textcodec.Codec{})); err != nil {
		log.Print(err)
		return code.Code(status.Code(err)).String()
	}
	return name
}

func (c command) run(channel *grpc.ClientConn) map[string]int {
	if c.KeepOpen {
		for range c.Count {
			go c.outcome(channel)
		}
		return map[string]int{}
	}
	outcomes := make([]string, c.Count)
	var calls sync.WaitGroup
	for i := range outcomes {
		calls.Go(func() { outcomes[i] = c.outcome(channel) })
		if !c.Parallel {
			calls.Wait()
		}
	}
	calls.Wait()
	counts := map[string]int{}
	for _, outcome := range outcomes {
		counts[outcome]++
	}
	return counts
}

func main() {
	channels := map[string]*grpc.ClientConn{}
	input, output := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		next := command{Method: "Who", DeadlineMs: 50_000}
		if err := input.Decode(&next); errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			log.Fatal(err)
		}
		if channels[next.Target] == nil {
			channel, err := dial(next.Target)
			if err != nil {
				log.Fatal(err)
			}
			channels[next.Target] = channel
		}
		if err := output.Encode(next.run(channels[next.Target])); err != nil {
			log.Fatal(err)
		}
	}
}
