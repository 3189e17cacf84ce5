---@meta
-- The part of Envoy's Lua API that the scripts use, for the type checker.

---@class Headers
---@field [string] string
---@field add fun(self: Headers, name: string, value: string)
---@field get fun(self: Headers, name: string): string?
---@field getAtIndex fun(self: Headers, name: string, index: integer): string?
---@field getNumValues fun(self: Headers, name: string): integer
---@field remove fun(self: Headers, name: string)
---@field replace fun(self: Headers, name: string, value: string)

---@class Metadata
---@field [string] any
---@field get fun(self: Metadata, key: string): any

---@class HasMetadata
---@field metadata fun(self: HasMetadata): Metadata

---@class DynamicMetadata
---@field get fun(self: DynamicMetadata, filter: string): table?
---@field set fun(self: DynamicMetadata, filter: string, key: string, value: any)

---@class Buffer
---@field setBytes fun(self: Buffer, bytes: string)

---@class Tls
---@field [string] fun(self: Tls): string
---@field peerCertificatePresented fun(self: Tls): boolean
---@field peerCertificateValidated fun(self: Tls): boolean

---@class StreamInfo
---@field downstreamRemoteAddress fun(self: StreamInfo): string
---@field downstreamSslConnection fun(self: StreamInfo): Tls?
---@field dynamicMetadata fun(self: StreamInfo): DynamicMetadata
---@field routeName fun(self: StreamInfo): string

---@class Handle: HasMetadata
---@field body fun(self: Handle, even_if_empty: boolean): Buffer
---@field bodyChunks fun(self: Handle): fun(): Buffer
---@field clearRouteCache fun(self: Handle)
---@field headers fun(self: Handle): Headers
---@field httpCall fun(self: Handle, cluster: string, headers: table, body: string?, options: table): table<string, string|string[]>, string?
---@field logErr fun(self: Handle, message: string)
---@field respond fun(self: Handle, headers: table<string, string>, body: string)
---@field route fun(self: Handle): HasMetadata
---@field setUpstreamOverrideHost fun(self: Handle, address: string, is_strict: boolean)
---@field streamInfo fun(self: Handle): StreamInfo
---@field timestamp fun(self: Handle): number
---@field virtualHost fun(self: Handle): HasMetadata
