-- Replaces attributes of the cookies that a response sets.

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
  local count = headers:getNumValues("set-cookie")
  if count == 0 then
    return
  end
  local of_route = settings.route or {}
  local of_backend = backend and settings[backend] or {}
  ---@type string[]
  local cookies = {}
  for index = 1, count do
    local cookie = headers:getAtIndex("set-cookie", index - 1) or ""
    local name = cookie:match("^%s*([^=;%s]+)%s*=") or ""
    cookies[index] = rewritten(rewritten(cookie, of_route[name]), of_backend[name])
  end
  headers:remove("set-cookie")
  for _, cookie in ipairs(cookies) do
    headers:add("set-cookie", cookie)
  end
end

---@type Step
return { on_response = on_response }
