// The OpenTelemetry Collector's OTLP receiver, which prints each request as one line of OTLP's JSON.
//
// Usage: collector ADDRESS
//
// The rest of the Collector only wires components together, and would take minutes to build.
package main

import (
	"context"
	"log"
	"os"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/confmap"
	"go.opentelemetry.io/collector/consumer"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
	"go.opentelemetry.io/collector/pdata/ptrace"
	"go.opentelemetry.io/collector/receiver"
	"go.opentelemetry.io/collector/receiver/otlpreceiver"
	metric "go.opentelemetry.io/otel/metric/noop"
	trace "go.opentelemetry.io/otel/trace/noop"
	"go.uber.org/zap"
)

type host struct{}

func (host) GetExtensions() map[component.ID]component.Component { return nil }

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// A line is a single write, so those of concurrent requests do not mix.
func printLine(line []byte, err error) error {
	if err == nil {
		_, err = os.Stdout.Write(append(line, '\n'))
	}
	return err
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: collector ADDRESS")
	}
	factory := otlpreceiver.NewFactory()
	config := factory.CreateDefaultConfig()
	check(confmap.NewFromStringMap(map[string]any{"protocols::grpc::endpoint": os.Args[1]}).Unmarshal(config))
	settings := receiver.Settings{
		ID: component.NewID(factory.Type()),
		TelemetrySettings: component.TelemetrySettings{
			Logger:         must(zap.NewDevelopment()),
			MeterProvider:  metric.NewMeterProvider(),
			TracerProvider: trace.NewTracerProvider(),
			Resource:       pcommon.NewResource(),
		},
	}
	logs := must(consumer.NewLogs(func(_ context.Context, logs plog.Logs) error {
		return printLine(new(plog.JSONMarshaler).MarshalLogs(logs))
	}))
	traces := must(consumer.NewTraces(func(_ context.Context, traces ptrace.Traces) error {
		return printLine(new(ptrace.JSONMarshaler).MarshalTraces(traces))
	}))
	ctx := context.Background()
	// Receivers with the same configuration share one server.
	receivers := []component.Component{
		must(factory.CreateLogs(ctx, settings, config, logs)),
		must(factory.CreateTraces(ctx, settings, config, traces)),
	}
	for _, receiver := range receivers {
		check(receiver.Start(ctx, host{}))
	}
	log.Print("ready")
	select {}
}
