package main

import (
	"context"
	"maps"
	"strconv"

	core "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	"github.com/envoyproxy/go-control-plane/pkg/cache/types"
	"github.com/envoyproxy/go-control-plane/pkg/cache/v3"
	"github.com/envoyproxy/go-control-plane/pkg/resource/v3"
)

type store interface {
	cache.Cache
	apply(changes batch) error
}

// linearStore has a LinearCache for each type, which encodes each resource once.
type linearStore struct {
	*cache.MuxCache
}

func newLinearStore() store {
	return linearStore{&cache.MuxCache{
		Classify:      func(request *cache.Request) string { return request.GetTypeUrl() },
		ClassifyDelta: func(request *cache.DeltaRequest) string { return request.GetTypeUrl() },
		Caches: map[string]cache.Cache{
			resource.ClusterType:  cache.NewLinearCache(resource.ClusterType),
			resource.EndpointType: cache.NewLinearCache(resource.EndpointType),
		},
	}}
}

func (l linearStore) apply(changes batch) error {
	for typeURL, resources := range changes {
		if len(resources) > 0 {
			if err := l.Caches[typeURL].(*cache.LinearCache).UpdateResources(resources, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

type constantNodeHash struct{}

func (constantNodeHash) ID(*core.Node) string { return "" }

// snapshotStore gives all nodes one snapshot. Each snapshot reuses the previous one's resources and hashes.
type snapshotStore struct {
	cache.SnapshotCache
	last       *cache.Snapshot
	generation int
}

func newSnapshotStore() store {
	const adsMode = false
	return &snapshotStore{SnapshotCache: cache.NewSnapshotCache(adsMode, constantNodeHash{}, nil), last: &cache.Snapshot{}}
}

func (s *snapshotStore) apply(changes batch) error {
	s.generation++
	next := &cache.Snapshot{Resources: s.last.Resources, VersionMap: map[string]map[string]string{}}
	maps.Copy(next.VersionMap, s.last.VersionMap)
	for typeURL, resources := range changes {
		if len(resources) == 0 {
			continue
		}
		kind := cache.GetResponseType(typeURL)
		items, hashes := maps.Clone(next.Resources[kind].Items), maps.Clone(next.VersionMap[typeURL])
		if items == nil {
			items, hashes = map[string]types.ResourceWithTTL{}, map[string]string{}
		}
		for name, changed := range resources {
			encoded, err := cache.MarshalResource(changed)
			if err != nil {
				return err
			}
			items[name], hashes[name] = types.ResourceWithTTL{Resource: changed}, cache.HashResource(encoded)
		}
		next.Resources[kind] = cache.Resources{Version: strconv.Itoa(s.generation), Items: items}
		next.VersionMap[typeURL] = hashes
	}
	s.last = next
	return s.SetSnapshot(context.Background(), "", next)
}
