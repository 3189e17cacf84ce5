package main

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/envoyproxy/go-control-plane/pkg/cache/types"
	"github.com/envoyproxy/go-control-plane/pkg/cache/v3"
	"google.golang.org/protobuf/types/known/anypb"
)

type encodedResource struct {
	Type  string
	Value []byte
}

// newSnapshot versions each type by its content, so that a version means the same after a restart.
func newSnapshot(resources []encodedResource) (*cache.Snapshot, error) {
	var messages [types.UnknownType][]types.Resource
	var versions [types.UnknownType]uint64
	for _, resource := range resources {
		kind := cache.GetResponseType(resource.Type)
		if kind == types.UnknownType {
			return nil, fmt.Errorf("go-control-plane does not serve %s", resource.Type)
		}
		message, err := (&anypb.Any{TypeUrl: resource.Type, Value: resource.Value}).UnmarshalNew()
		if err != nil {
			return nil, fmt.Errorf("cannot decode a %s: %w", resource.Type, err)
		}
		messages[kind] = append(messages[kind], message)
		// A sum does not depend on the order.
		hash := sha256.Sum256(resource.Value)
		versions[kind] += binary.BigEndian.Uint64(hash[:])
	}

	// Empty types get a version too: a type without one is never answered.
	snapshot := &cache.Snapshot{}
	for kind, version := range versions {
		snapshot.Resources[kind] = cache.NewResources(fmt.Sprintf("%016x", version), messages[kind])
	}
	return snapshot, nil
}
