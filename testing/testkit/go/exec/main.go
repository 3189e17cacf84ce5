// The kubelet's side of one pods/exec call. Standard input is the upgraded connection, and the arguments are the command.
package main

import (
	"encoding/json"
	"log"
	"net"
	"os"
	"os/exec"

	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

func main() {
	socket, err := net.FileConn(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	opened := make(chan httpstream.Stream, 3)
	connection, err := spdy.NewServerConnection(socket, func(stream httpstream.Stream, replied <-chan struct{}) error {
		go func() {
			<-replied
			opened <- stream
		}()
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	streams := map[string]httpstream.Stream{}
	for len(streams) < cap(opened) {
		stream := <-opened
		streams[stream.Headers().Get("streamType")] = stream
	}
	command := exec.Command(os.Args[1], os.Args[2:]...)
	command.Stdout, command.Stderr = streams["stdout"], streams["stderr"]
	status := map[string]string{"status": "Success"}
	if err := command.Run(); err != nil {
		status = map[string]string{"status": "Failure", "message": err.Error()}
	}
	if err := json.NewEncoder(streams["error"]).Encode(status); err != nil {
		log.Fatal(err)
	}
	for _, stream := range streams {
		stream.Close()
	}
	<-connection.CloseChan()
}
