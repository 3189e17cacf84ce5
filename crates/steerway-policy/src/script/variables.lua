-- The values of a request's variables, and what else several steps need.

---@class Variables
local variables = {}

local FILTER = "steerway.script"

---@param text string
---@param class string The characters to percent-encode.
---@return string
function variables.escape(text, class)
  local escaped = text:gsub(class, function(character)
    return ("%%%02X"):format(character:byte())
  end)
  return escaped
end

---@param value string|string[]|nil
---@return string[]
function variables.list(value)
  return type(value) == "table" and value or { value }
end

-- Keeps a value for the response, or for a format string.
---@param handle Handle
---@param key string
---@param value any
function variables.keep(handle, key, value)
  handle:streamInfo():dynamicMetadata():set(FILTER, key, value)
end

---@param handle Handle
---@param key string
---@return any
function variables.kept(handle, key)
  return (handle:streamInfo():dynamicMetadata():get(FILTER) or {})[key]
end

-- Whether the address filter has found the client in the route's list for this purpose.
---@param handle Handle
---@param purpose string
---@return boolean
function variables.is_exempt(handle, purpose)
  local found = (handle:streamInfo():dynamicMetadata():get("envoy.filters.http.rbac") or {}).shadow_effective_policy_id
  return found == purpose or found == "all"
end

-- Whether a response is a success or a redirect.
---@param headers Headers
---@return boolean
function variables.is_success(headers)
  local status = headers:get(":status") or ""
  return status:find("^20[0146]$") ~= nil or status:find("^30[123478]$") ~= nil
end

---@param headers Headers
---@param change fun(cookie: string): string
function variables.change_cookies(headers, change)
  ---@type string[]
  local cookies = {}
  for index = 1, headers:getNumValues("set-cookie") do
    cookies[index] = change(headers:getAtIndex("set-cookie", index - 1) or "")
  end
  headers:remove("set-cookie")
  for _, cookie in ipairs(cookies) do
    headers:add("set-cookie", cookie)
  end
end

---@param handle Handle
---@param name string
---@return string
local function header(handle, name)
  return handle:headers():get(name) or ""
end

---@param handle Handle
---@return string
local function query(handle)
  return header(handle, ":path"):match("%?(.*)") or ""
end

-- The value of the first `name=value` among these items.
---@param items fun(): string?
---@param name string
---@return string?
local function value_among(items, name)
  for item in items do
    if item:sub(1, #name + 1):lower() == name:lower() .. "=" then
      return item:sub(#name + 2)
    end
  end
  return nil
end

---@param handle Handle
---@return Tls?
local function with_certificate(handle)
  local tls = handle:streamInfo():downstreamSslConnection()
  return tls and tls:peerCertificatePresented() and tls or nil
end

---@type table<string, fun(handle: Handle, name: string, exchange: Exchange): string?>
local READERS = {
  header = header,
  query = query,
  scheme = function(handle)
    return header(handle, "x-forwarded-proto"):lower() == "https" and "https" or "http"
  end,
  port = function(handle)
    return header(handle, "x-forwarded-proto"):lower() == "https" and "443" or "80"
  end,
  host = function(handle)
    return (header(handle, ":authority"):lower():gsub(":%d*$", ""))
  end,
  escaped_target = function(handle)
    return variables.escape(header(handle, ":path"), "[^%w._~-]")
  end,
  path = function(handle)
    return header(handle, ":path"):match("^[^?]*")
  end,
  query_mark = function(handle)
    return query(handle) ~= "" and "?" or ""
  end,
  client_address = function(handle)
    return handle:streamInfo():downstreamRemoteAddress():match("^%[?(.-)%]?:%d+$")
  end,
  cookie = function(handle, name)
    return value_among(header(handle, "cookie"):gmatch("[^;, ][^;,]*"), name)
  end,
  parameter = function(handle, name)
    return value_among(query(handle):gmatch("[^&]+"), name)
  end,
  auth_header = function(_, name, exchange)
    return table.concat(variables.list((exchange.auth_headers or {})[name]), ", ")
  end,
  certificate = function(handle, method)
    local tls = with_certificate(handle)
    return tls and tls[method](tls)
  end,
  -- A resumed session does not say whether its certificate was verified. Where the handshake requires that, it was.
  certificate_status = function(handle)
    local tls = with_certificate(handle)
    if not tls then
      return "NONE"
    end
    local is_verified = (handle:metadata():get("client_identity") or {}).is_verified or tls:peerCertificateValidated()
    return is_verified and "SUCCESS" or "FAILED:unable to verify the certificate"
  end,
}

---@param handle Handle
---@param kind string
---@param name string?
---@param exchange Exchange?
---@return string
function variables.read(handle, kind, name, exchange)
  return READERS[kind](handle, name or "", exchange or {}) or ""
end

-- A template is a list of texts, and of variables as a kind and a name.
---@param handle Handle
---@param template (string|string[])[]
---@param exchange Exchange?
---@return string
function variables.render(handle, template, exchange)
  ---@type string[]
  local parts = {}
  for index, part in ipairs(template) do
    parts[index] = type(part) == "string" and part or variables.read(handle, part[1], part[2], exchange)
  end
  return (table.concat(parts):gsub("%c", " "))
end

return variables
