//go:build pin

// Package conformance keeps Gateway API's suite and its echo backend in go.mod.
// Both are built unchanged from their own module. This file is never compiled.
package conformance

import (
	_ "sigs.k8s.io/gateway-api/conformance"
	_ "sigs.k8s.io/gateway-api/conformance/echo-basic"
)
