package main

import (
	"fmt"

	cluster "github.com/envoyproxy/go-control-plane/envoy/config/cluster/v3"
	core "github.com/envoyproxy/go-control-plane/envoy/config/core/v3"
	endpoint "github.com/envoyproxy/go-control-plane/envoy/config/endpoint/v3"
	"github.com/envoyproxy/go-control-plane/pkg/cache/types"
	"github.com/envoyproxy/go-control-plane/pkg/resource/v3"
	"google.golang.org/protobuf/types/known/durationpb"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// batch holds resources by type and name. The load generator checks that they equal the ones that it expects.
type batch map[string]map[string]types.Resource

func newBatch() batch {
	return batch{resource.ClusterType: {}, resource.EndpointType: {}}
}

func (b batch) put(typeURL string, service, revision int) {
	name := fmt.Sprintf("service-%d", service)
	if typeURL == resource.ClusterType {
		b[typeURL][name] = newCluster(name, revision)
	} else {
		b[typeURL][name] = newEndpoints(name, service, revision)
	}
}

func newCluster(name string, revision int) *cluster.Cluster {
	return &cluster.Cluster{
		Name:                 name,
		ClusterDiscoveryType: &cluster.Cluster_Type{Type: cluster.Cluster_EDS},
		ConnectTimeout:       &durationpb.Duration{Seconds: int64(revision)},
		EdsClusterConfig: &cluster.Cluster_EdsClusterConfig{EdsConfig: &core.ConfigSource{
			ResourceApiVersion:    core.ApiVersion_V3,
			ConfigSourceSpecifier: &core.ConfigSource_Ads{Ads: &core.AggregatedConfigSource{}},
		}},
	}
}

func newEndpoints(name string, service, revision int) *endpoint.ClusterLoadAssignment {
	locality := &endpoint.LocalityLbEndpoints{LoadBalancingWeight: wrapperspb.UInt32(uint32(revision))}
	for host := 1; host <= 10; host++ {
		address := &core.SocketAddress{
			Address:       fmt.Sprintf("10.%d.%d.%d", service/256%256, service%256, host),
			PortSpecifier: &core.SocketAddress_PortValue{PortValue: 8080},
		}
		locality.LbEndpoints = append(locality.LbEndpoints, &endpoint.LbEndpoint{
			HostIdentifier: &endpoint.LbEndpoint_Endpoint{Endpoint: &endpoint.Endpoint{
				Address: &core.Address{Address: &core.Address_SocketAddress{SocketAddress: address}},
			}},
		})
	}
	return &endpoint.ClusterLoadAssignment{ClusterName: name, Endpoints: []*endpoint.LocalityLbEndpoints{locality}}
}
