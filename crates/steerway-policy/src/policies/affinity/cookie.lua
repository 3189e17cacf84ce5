-- Pins a client to the backend that its cookie names, and sets the attributes that depend on the request.

---@type Variables
local variables = ...

-- The browsers that refuse a cookie with SameSite=None, or take it for Strict: Chrome 51 to 66, and all on iOS 12,
-- and Safari on macOS 10.14.
---@param agent string
---@return boolean
local function is_old_browser(agent)
  local chrome = tonumber(agent:match("Chrom%a+/(%d+)"))
  if chrome then
    return chrome >= 51 and chrome <= 66
  end
  return agent:find("CPU[%a ]* OS 12_") ~= nil or (agent:find("Mac OS X 10_14") ~= nil and agent:find("Safari") ~= nil)
end

---@param address string
---@param mask string
---@return string
local function masked(address, mask)
  ---@type string[]
  local digits = {}
  for index = 1, math.min(#address, #mask) do
    digits[index] = ("%02x"):format((address:byte(index) + mask:byte(index)) % 256)
  end
  return table.concat(digits)
end

---@param value string
---@param mask string
---@return string?
local function unmasked(value, mask)
  if #value > 2 * #mask or value:find("%X") then
    return nil
  end
  local address = value:gsub("()(%x%x)", function(position, digits)
    return string.char((tonumber(digits, 16) - mask:byte((position + 1) / 2)) % 256)
  end)
  return address:match("^[%x.:%[%]]+:%d+$")
end

---@param handle Handle
---@param name string
---@param pinning table
---@param exchange Exchange
local function pin(handle, name, pinning, exchange)
  local headers = handle:headers()
  local attempts, backend = (headers:get(pinning.header) or ""):match("^(%d+) (%S+)$")
  headers:remove(pinning.header)
  local pinned = variables.kept(handle, "pinned_to")
  if not backend or backend == pinned or exchange.is_local then
    return
  end
  -- After one attempt, another backend has answered only if the pinned one is gone.
  if not pinned or attempts == "1" or pinning.moves_on_failure then
    headers:add("set-cookie", name .. "=" .. masked(backend, pinning.mask) .. pinning.attributes)
  end
end

---@type Step
return {
  on_request = function(handle, settings)
    if settings.spares_old_browsers and is_old_browser(variables.read(handle, "header", "user-agent")) then
      variables.keep(handle, "is_old_browser", true)
    end
    local backend = settings.pinning and unmasked(variables.read(handle, "cookie", settings.name), settings.pinning.mask)
    -- Envoy raises an error for what is no address.
    if backend and pcall(handle.setUpstreamOverrideHost, handle, backend, false) then
      variables.keep(handle, "pinned_to", backend)
    end
  end,

  on_response = function(handle, settings, exchange)
    if settings.pinning then
      pin(handle, settings.name, settings.pinning, exchange)
    end
    variables.change_cookies(handle:headers(), function(cookie)
      -- The cookie of a split has a dot and more after the name.
      local start = cookie:sub(1, #settings.name + 1)
      if start ~= settings.name .. "=" and start ~= settings.name .. "." then
        return cookie
      end
      if variables.kept(handle, "is_old_browser") then
        cookie = cookie:gsub("; SameSite=None", "")
      end
      if settings.expires_in then
        cookie = cookie .. os.date("!; Expires=%a, %d %b %Y %H:%M:%S GMT", os.time() + settings.expires_in)
      end
      return cookie
    end)
  end,
}
