---@meta
-- The part of Envoy's Lua API that the scripts use, for the type checker.

---@class Headers
---@field [string] string
---@field remove fun(self: Headers, name: string)
---@field replace fun(self: Headers, name: string, value: string)

---@class Metadata
---@field get fun(self: Metadata, key: string): any

---@class HasMetadata
---@field metadata fun(self: HasMetadata): Metadata

---@class StreamInfo
---@field routeName fun(self: StreamInfo): string

---@class Handle: HasMetadata
---@field clearRouteCache fun(self: Handle)
---@field headers fun(self: Handle): Headers
---@field logErr fun(self: Handle, message: string)
---@field respond fun(self: Handle, headers: table<string, string>, body: string)
---@field route fun(self: Handle): HasMetadata
---@field streamInfo fun(self: Handle): StreamInfo
---@field virtualHost fun(self: Handle): HasMetadata
