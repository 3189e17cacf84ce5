-- Replaces the body of an error response, and keeps its headers.

-- For each policy of the route table, the content type and the body by status or class.
---@type table<string, table<string, string[]>>
local PAGES = {}

local FILTER = "steerway.error_pages"

local OF_THE_OLD_BODY = { "content-disposition", "content-encoding", "content-md5", "etag", "last-modified" }

---@param handle Handle
function envoy_on_request(handle)
  if handle:headers():get(":method") == "HEAD" then
    handle:streamInfo():dynamicMetadata():set(FILTER, "is_head", true)
  end
end

---@param handle Handle
function envoy_on_response(handle)
  local headers = handle:headers()
  local status = headers:get(":status") or ""
  local pages = status >= "400" and PAGES[handle:metadata():get("pages")]
  local page = pages and (pages[status] or pages[status:sub(1, 1) .. "xx"])
  if not page then
    return
  end
  for _, name in ipairs(OF_THE_OLD_BODY) do
    headers:remove(name)
  end
  headers:replace("content-type", page[1])
  headers:replace("content-length", tostring(#page[2]))
  if handle:streamInfo():dynamicMetadata():get(FILTER) then
    return
  end
  -- The old body is not buffered, since it may be over Envoy's limit.
  local is_sent = false
  for chunk in handle:bodyChunks() do
    chunk:setBytes(is_sent and "" or page[2])
    is_sent = true
  end
  if not is_sent then
    handle:body(true):setBytes(page[2])
  end
end
