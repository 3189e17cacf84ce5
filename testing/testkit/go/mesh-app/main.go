// An application that knows nothing of the mesh.
//
//	serve [URL...]     answers HTTP on 8080 and gRPC on 8081, and greets on TCP port 9090; it calls each URL until it stops
//	call METHOD URL   prints the status and the body of one request, or the greeting of a tcp:// URL
//
// For https, $CERTIFICATE.crt and $CERTIFICATE.key are the client's certificate, and the server's is not checked.
package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"strings"
	"sync"
	"syscall"
	"time"
)

var client = &http.Client{Timeout: 20 * time.Second}

func main() {
	if os.Args[1] == "serve" {
		serve(os.Args[2:])
		return
	}
	config := &tls.Config{InsecureSkipVerify: true}
	if name := os.Getenv("CERTIFICATE"); name != "" {
		config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
			own, err := tls.LoadX509KeyPair(name+".crt", name+".key")
			return &own, err
		}
	}
	client.Transport = &http.Transport{TLSClientConfig: config, DisableKeepAlives: true}
	answer, err := call(os.Args[2], os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(answer)
}

func call(method, url string) (string, error) {
	if address, isTCP := strings.CutPrefix(url, "tcp://"); isTCP {
		connection, err := net.DialTimeout("tcp", address, client.Timeout)
		if err != nil {
			return "", err
		}
		defer connection.Close()
		if err := connection.SetDeadline(time.Now().Add(client.Timeout)); err != nil {
			return "", err
		}
		reader := bufio.NewReader(connection)
		if _, err := reader.ReadString('\n'); err != nil {
			return "", err
		}
		fmt.Fprintln(connection, "name?")
		name, err := reader.ReadString('\n')
		return "200 " + name, err
	}
	request, err := http.NewRequest(method, url, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("x-forwarded-client-cert", "forged")
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, body), err
}

func serve(urls []string) {
	stopping, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM)
	defer stop()
	name, _ := os.Hostname()
	server := &http.Server{Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("content-type") != "" && r.ProtoMajor == 2 {
			w.Header().Set("content-type", "application/grpc")
			w.Header().Set("trailer", "grpc-status")
			fmt.Fprintf(w, "\x00\x00\x00\x00%c%s", len(name), name)
			w.Header().Set("grpc-status", "0")
			return
		}
		fmt.Fprintln(w, name, r.URL.Path, r.Header.Get("x-forwarded-client-cert"))
	})}
	server.Protocols = new(http.Protocols)
	server.Protocols.SetHTTP1(true)
	server.Protocols.SetUnencryptedHTTP2(true)
	go server.Serve(listen(":8080"))
	go server.Serve(listen(":8081"))
	go greet(listen(":9090"), name)
	var callers sync.WaitGroup
	for _, url := range urls {
		callers.Go(func() { keepCalling(stopping, url) })
	}
	<-stopping.Done()
	callers.Wait()
	if err := server.Shutdown(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func listen(address string) net.Listener {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		log.Fatal(err)
	}
	return listener
}

// The server speaks first, as in MySQL and SMTP.
func greet(listener net.Listener, name string) {
	for {
		connection, err := listener.Accept()
		if err != nil {
			log.Fatal(err)
		}
		go func() {
			defer connection.Close()
			fmt.Fprintln(connection, "hello")
			if _, err := bufio.NewReader(connection).ReadString('\n'); err == nil {
				fmt.Fprintln(connection, name)
			}
		}()
	}
}

// A POST is not sent again by Go, so each loss shows. The last call comes after the signal to stop.
func keepCalling(stopping context.Context, url string) {
	for isLast := false; !isLast; time.Sleep(20 * time.Millisecond) {
		isLast = stopping.Err() != nil
		answer, err := call(http.MethodPost, url)
		if err != nil || !strings.HasPrefix(answer, "200 ") {
			log.Println("LOST", answer, err)
		} else {
			log.Println("OK", strings.Fields(answer)[1])
		}
	}
}
