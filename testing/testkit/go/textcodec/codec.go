// Package textcodec passes gRPC messages through as they are, since a backend answers with its bare name.
package textcodec

// Codec takes and gives strings.
type Codec struct{}

// Name is empty to keep the content type a plain application/grpc.
func (Codec) Name() string { return "" }

// Marshal gives the bytes of a string.
func (Codec) Marshal(message any) ([]byte, error) { return []byte(message.(string)), nil }

// Unmarshal fills a string.
func (Codec) Unmarshal(data []byte, message any) error {
	*message.(*string) = string(data)
	return nil
}
