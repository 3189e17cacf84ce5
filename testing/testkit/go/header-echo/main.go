// Command header-echo stands in for the image ealen/echo-server, in Contour's suite.
// It answers with the headers that a request lists as `X-Echo-Header: NAME:VALUE, NAME:VALUE`.
package main

import (
	"log"
	"net/http"
	"os"
	"strings"
)

func answer(response http.ResponseWriter, request *http.Request) {
	for header := range strings.SplitSeq(request.Header.Get("X-Echo-Header"), ", ") {
		if name, value, found := strings.Cut(header, ":"); found {
			response.Header().Add(name, value)
		}
	}
}

func main() {
	log.Fatal(http.ListenAndServe(":"+os.Getenv("PORT"), http.HandlerFunc(answer)))
}
