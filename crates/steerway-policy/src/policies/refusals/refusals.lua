-- Gives the refusals of earlier filters the status and the challenge that the route asks for.

---@type Variables
local variables = ...

---@type Step
return {
  on_response = function(handle, settings, exchange)
    local headers = handle:headers()
    local status = headers:get(":status")
    if status == "429" and exchange.is_local then
      for _, header in ipairs(settings.limit_headers or {}) do
        headers:replace(header[1], header[2])
      end
      if settings.limit_status and not variables.kept(handle, "has_too_many_requests") then
        headers:replace(":status", settings.limit_status)
      end
    elseif status == "401" and settings.challenge and exchange.is_local then
      headers:replace("www-authenticate", settings.challenge)
    end
  end,
}
