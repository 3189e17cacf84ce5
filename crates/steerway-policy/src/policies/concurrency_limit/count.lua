-- Counts the requests that each client has in progress on this thread.

---@type Variables
local variables = ...

-- Nothing runs for a request that its client gives up. Its handle is collected though, and so leaves these tables.
local WEAK_KEYS, WEAK_VALUES = { __mode = "k" }, { __mode = "v" }

-- For each limit and client, the handles of its requests by their numbers. A client's table lives as long as one of
-- its handles does.
---@type table<string, table<number, Handle>>
local by_client = setmetatable({}, WEAK_VALUES)
---@type table<Handle, table<number, Handle>>
local tables_in_use = setmetatable({}, WEAK_KEYS)

local last_number = 0

-- A collection costs far more than a refusal, so a client over its limit must not cause one with each request.
local COLLECTION_INTERVAL_MS = 100
local last_collection = 0

---@param requests table<number, Handle>
---@return number
local function count(requests)
  local total = 0
  for _ in pairs(requests) do
    total = total + 1
  end
  return total
end

---@type Step
return {
  on_request = function(handle, settings)
    if variables.is_exempt(handle, settings.exempt_as) then
      return
    end
    local client = settings.id .. " " .. variables.read(handle, "client_address")
    local requests = by_client[client] or setmetatable({}, WEAK_VALUES)
    by_client[client] = requests
    if count(requests) >= settings.requests and math.abs(handle:timestamp() - last_collection) >= COLLECTION_INTERVAL_MS then
      last_collection = handle:timestamp()
      collectgarbage()
    end
    if count(requests) >= settings.requests then
      variables.keep(handle, "has_too_many_requests", true)
      return handle:respond({ [":status"] = settings.status }, "this client has too many requests in progress\n")
    end
    last_number = last_number + 1
    requests[last_number] = handle
    tables_in_use[handle] = requests
    variables.keep(handle, "counted_as", last_number .. " " .. client)
  end,

  on_response = function(handle, _, exchange)
    local number, client = (variables.kept(handle, "counted_as") or ""):match("^(%S+) (.*)$")
    local requests = client and by_client[client]
    if requests then
      exchange.after_body = function()
        requests[tonumber(number) or 0] = nil
      end
    end
  end,
}
