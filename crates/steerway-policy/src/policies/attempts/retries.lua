-- Adds a retry condition for the methods that may be sent twice. A retry policy cannot depend on the method.

local NOT_IDEMPOTENT = { POST = true, PATCH = true, LOCK = true }

---@type Step
return {
  on_request = function(handle, settings)
    local headers = handle:headers()
    if not NOT_IDEMPOTENT[headers:get(":method")] then
      local earlier = headers:get("x-envoy-retry-on")
      headers:replace("x-envoy-retry-on", (earlier and earlier .. "," or "") .. settings.condition)
    end
  end,
}
