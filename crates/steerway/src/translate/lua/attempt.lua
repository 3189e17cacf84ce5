-- Runs before each attempt. Envoy counts an attempt's time-out as a reset, and would send a slow request again.

---@param handle Handle
function envoy_on_request(handle)
  local headers = handle:headers()
  if headers:get("x-envoy-is-timeout-retry") == "true" then
    handle:respond({ [":status"] = "504", ["content-type"] = "text/plain" }, "upstream request timeout")
  end
end
