-- Replaces an error response by that of a service.

---@type Variables
local variables = ...

local OF_THE_OLD_BODY = { "content-disposition", "content-encoding", "content-md5", "content-type", "etag", "last-modified" }

local NOT_COPIED = { ["connection"] = true, ["keep-alive"] = true, ["transfer-encoding"] = true }

---@type Step
return {
  on_response = function(handle, settings, exchange)
    local headers = handle:headers()
    ---@type table<string, string?>
    local request = settings.headers
    for _, name in ipairs(settings.carried) do
      request[name] = headers:get(settings.carrier_prefix .. name)
      headers:remove(settings.carrier_prefix .. name)
    end
    local status = headers:get(":status")
    if not settings.statuses[status] or (settings.is_only_for_envoy and not exchange.is_local) then
      return
    end
    local is_head = request.method == "HEAD"
    request[":method"], request[":path"], request[":authority"] = "GET", "/", request.authority or "steerway"
    request["x-code"], request["x-envoy-retry-on"] = status, "connect-failure,refused-stream,reset"
    request.method, request.authority = nil, nil
    -- What came of the old body during the call would be sent before the new one.
    handle:body(false)
    exchange.is_finished = true
    local options = { timeout_ms = settings.timeout_ms, return_duplicate_headers = true, send_xff = false }
    local answer, page = handle:httpCall(settings.cluster, request, nil, options)
    -- Envoy has answered for a service that it cannot reach.
    if not answer["x-envoy-upstream-service-time"] then
      return
    end
    headers = handle:headers()
    for _, name in ipairs(OF_THE_OLD_BODY) do
      headers:remove(name)
    end
    for name, values in pairs(answer) do
      if name == "set-cookie" then
        for _, value in ipairs(variables.list(values)) do
          headers:add(name, value)
        end
      elseif not NOT_COPIED[name] then
        headers:replace(name, table.concat(variables.list(values), ", "))
      end
    end
    headers:replace("content-length", tostring(#(page or "")))
    if not is_head then
      handle:body(true):setBytes(page or "")
    end
  end,
}
