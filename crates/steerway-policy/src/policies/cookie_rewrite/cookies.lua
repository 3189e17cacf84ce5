-- Replaces attributes of the cookies that a response sets.

---@type Variables
local variables = ...

local BACKEND_HEADER = "x-steerway-cookie-rules"

local ATTRIBUTES = { "path", "domain", "secure", "samesite" }

---@param cookie string
---@param rule table<string, string>?
---@return string
local function rewritten(cookie, rule)
  if not rule then
    return cookie
  end
  local parts = {}
  for part in cookie:gmatch("%s*([^;]+)") do
    if #parts == 0 or not rule[part:match("^[^=%s]*"):lower()] then
      parts[#parts + 1] = part
    end
  end
  for _, name in ipairs(ATTRIBUTES) do
    if rule[name] and rule[name] ~= "" then
      parts[#parts + 1] = rule[name]
    end
  end
  return table.concat(parts, "; ")
end

---@param handle Handle
---@param settings table
local function on_response(handle, settings)
  local headers = handle:headers()
  local backend = headers:get(BACKEND_HEADER)
  headers:remove(BACKEND_HEADER)
  if headers:getNumValues("set-cookie") == 0 then
    return
  end
  local of_route = settings.route or {}
  local of_backend = backend and settings[backend] or {}
  variables.change_cookies(headers, function(cookie)
    local name = cookie:match("^%s*([^=;%s]+)%s*=") or ""
    return rewritten(rewritten(cookie, of_route[name]), of_backend[name])
  end)
end

---@type Step
return { on_response = on_response }
