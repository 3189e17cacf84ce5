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
---@field get fun(self: Metadata, key: string): any

---@class HasMetadata
---@field metadata fun(self: HasMetadata): Metadata

---@class DynamicMetadata
---@field get fun(self: DynamicMetadata, filter: string): table?
---@field set fun(self: DynamicMetadata, filter: string, key: string, value: any)

---@class Buffer
---@field setBytes fun(self: Buffer, bytes: string)

---@class StreamInfo
---@field dynamicMetadata fun(self: StreamInfo): DynamicMetadata
---@field routeName fun(self: StreamInfo): string

---@class Handle: HasMetadata
---@field body fun(self: Handle, even_if_empty: boolean): Buffer
---@field bodyChunks fun(self: Handle): fun(): Buffer
---@field clearRouteCache fun(self: Handle)
---@field headers fun(self: Handle): Headers
---@field logErr fun(self: Handle, message: string)
---@field respond fun(self: Handle, headers: table<string, string>, body: string)
---@field route fun(self: Handle): HasMetadata
---@field streamInfo fun(self: Handle): StreamInfo
---@field virtualHost fun(self: Handle): HasMetadata
