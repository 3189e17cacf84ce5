-- Adds headers to a success or a redirect.

---@type Variables
local variables = ...

---@type Step
return {
  on_response = function(handle, settings)
    local headers = handle:headers()
    if not variables.is_success(headers) then
      return
    end
    for _, header in ipairs(settings.on_success) do
      local value = variables.kept(handle, header[2]) or ""
      if value ~= "" then
        headers:add(header[1], value)
      end
    end
  end,
}
