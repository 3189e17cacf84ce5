-- Runs before an attempt that follows a time-out. Envoy counts that as a reset, and would send a slow request again.

---@param handle Handle
function envoy_on_request(handle)
  handle:respond({ [":status"] = "504", ["content-type"] = "text/plain" }, "upstream request timeout")
end
