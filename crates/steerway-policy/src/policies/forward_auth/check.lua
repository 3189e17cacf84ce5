-- Asks a fixed URL about the request, without its body.

---@type Variables
local variables = ...

-- Counts the checks that have led to a request, since the URL may lead back to a guarded route.
local DEPTH = "x-steerway-auth-depth"
local MAX_DEPTH = 3

-- These describe the client's connection or body, change the method, or are where a service looks for the original request.
local NOT_COPIED = {
  ["connection"] = true,
  ["content-length"] = true,
  ["expect"] = true,
  ["forwarded"] = true,
  ["grpc-timeout"] = true,
  ["te"] = true,
  ["transfer-encoding"] = true,
  ["upgrade"] = true,
  ["x-forwarded-for"] = true,
  ["x-forwarded-host"] = true,
  ["x-forwarded-method"] = true,
  ["x-forwarded-uri"] = true,
  ["x-http-method"] = true,
  ["x-http-method-override"] = true,
  ["x-method-override"] = true,
  ["x-real-ip"] = true,
}

---@param handle Handle
---@param settings table
---@param depth number
---@return table<string, string|string[]>
local function request_for(handle, settings, depth)
  ---@type table<string, string|string[]>
  local request = {}
  for name, value in pairs(handle:headers()) do
    -- Without its other spellings too, such as x_forwarded_uri.
    local dashed = name:gsub("%W", "-")
    if not (NOT_COPIED[dashed] or dashed:find("^%-") or dashed:find("^x%-envoy%-") or dashed:find("^x%-original%-")) then
      local values = variables.list(request[name])
      values[#values + 1] = value
      request[name] = values
    end
  end
  for _, header in ipairs(settings.to_service) do
    local value = variables.render(handle, header[2])
    request[header[1]] = value ~= "" and value or nil
  end
  request[":method"] = settings.method
  request[":authority"] = variables.render(handle, settings.authority)
  request[":path"] = variables.escape(variables.render(handle, settings.target), "[^!\"$-~]")
  request[DEPTH] = tostring(depth + 1)
  -- One dead backend of the service must fail no request.
  request["x-envoy-retry-on"] = "connect-failure,refused-stream,reset"
  request["x-envoy-max-retries"] = "5"
  return request
end

---@param answer table<string, string|string[]>
---@param prefix string?
---@return string[]
local function cookies_of(answer, prefix)
  ---@type string[]
  local cookies = {}
  for _, cookie in ipairs(variables.list(answer["set-cookie"])) do
    if not prefix or cookie:sub(1, #prefix) == prefix then
      cookies[#cookies + 1] = cookie
    end
  end
  return cookies
end

---@param handle Handle
---@param settings table
---@param answer table<string, string|string[]>
local function refuse(handle, settings, answer)
  local status = answer[":status"]
  if status == "401" and settings.sign_in then
    local location = variables.render(handle, settings.sign_in)
    handle:respond({ [":status"] = "302", location = location }, "")
  elseif status == "401" then
    local challenge = variables.list(answer["www-authenticate"])[1]
    if challenge and settings.only_cookies then
      challenge = challenge:lower():find("^basic ") and 'Basic realm="Restricted"' or nil
    end
    handle:respond({ [":status"] = "401", ["www-authenticate"] = challenge }, "authentication is required\n")
  elseif status == "403" then
    handle:respond({ [":status"] = "403" }, "access is denied\n")
  else
    handle:respond({ [":status"] = "500" }, "the authentication service has failed\n")
  end
end

-- The filter of basic authentication has checked such a header by now.
---@param handle Handle
---@param settings table
---@return boolean
local function is_waived(handle, settings)
  if settings.exempt_as and variables.is_exempt(handle, settings.exempt_as) then
    return true
  end
  return settings.waived_by_password and variables.read(handle, "header", "authorization"):sub(1, 6) == "Basic "
end

---@type Step
return {
  on_request = function(handle, settings, exchange)
    ---@type table<string, string|string[]>
    local answer = {}
    if not is_waived(handle, settings) then
      local depth = tonumber(variables.read(handle, "header", DEPTH):match("^%d$")) or 0
      if depth < MAX_DEPTH then
        local options = { timeout_ms = settings.timeout_ms, return_duplicate_headers = true, send_xff = false }
        answer = handle:httpCall(settings.cluster, request_for(handle, settings, depth), nil, options)
      end
      local cookies = cookies_of(answer, settings.only_cookies)
      if #cookies > 0 then
        variables.keep(handle, "auth_cookies", table.concat(cookies, "\n"))
      end
      if not tostring(answer[":status"]):find("^2%d%d$") then
        return refuse(handle, settings, answer)
      end
    end
    exchange.auth_headers = answer
    local headers = handle:headers()
    for _, name in ipairs(settings.to_backend) do
      headers:remove(name)
      local value = table.concat(variables.list(answer[name]), ", ")
      if value ~= "" then
        headers:add(name, value)
      end
    end
  end,

  on_response = function(handle, settings)
    local cookies, headers = variables.kept(handle, "auth_cookies"), handle:headers()
    if cookies and (settings.always_sets_cookies or variables.is_success(headers)) then
      for cookie in cookies:gmatch("[^\n]+") do
        headers:add("set-cookie", cookie)
      end
    end
  end,
}
