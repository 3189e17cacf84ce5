//go:build pin

// Package conformance keeps Gateway API's suite and its echo backend in go.mod.
// Both are built from their own module, as they are, and this file never is.
package conformance

import (
	_ "sigs.k8s.io/gateway-api/conformance"
	_ "sigs.k8s.io/gateway-api/conformance/echo-basic"
)
