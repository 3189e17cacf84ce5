-- Runs once for each request that has a route, before the router.

local SAFE_METHODS = { GET = true, HEAD = true, OPTIONS = true }

-- Besides those that begin with x-forwarded- or x-envoy-.
local SET_BY_ENVOY = {
  ["content-length"] = true,
  ["grpc-timeout"] = true,
  ["keep-alive"] = true,
  ["proxy-connection"] = true,
  ["transfer-encoding"] = true,
  ["x-request-id"] = true,
}

---@param name string
---@return boolean
local function is_set_by_envoy(name)
  return SET_BY_ENVOY[name] or name:find("^x%-forwarded%-") ~= nil or name:find("^x%-envoy%-") ~= nil
end

-- CGI and its heirs read x_user and x.user as x-user. So where Envoy or a route of this host uses a header, its
-- other spellings are removed.
---@param headers Headers
---@param host Metadata
local function remove_aliases(headers, host)
  local aliases = {}
  for name in pairs(headers) do
    local dashed, marks = name:gsub("%W", "-")
    if marks > 0 and name:sub(1, 1) ~= ":" then
      local spellings = host:get(dashed)
      if spellings and not spellings[name] or not spellings and name ~= dashed and is_set_by_envoy(dashed) then
        aliases[#aliases + 1] = name
      end
    end
  end
  for _, name in ipairs(aliases) do
    headers:remove(name)
  end
end

---@param handle Handle
---@param reason string
local function refuse(handle, reason)
  handle:respond({ [":status"] = "400" }, "the path has an escaped slash, and " .. reason .. "\n")
end

-- A backend may or may not decode %2F and %5C, so a request is forwarded only if both readings take one route.
---@param handle Handle
---@param headers Headers
---@param host Metadata
local function check_escaped_slashes(handle, headers, host)
  local target = headers:get(":path") or ""
  if not target:find("%", 1, true) then
    return
  end
  local path, query = target:match("^([^?]*)(.*)$")
  local has_slash, has_backslash = path:find("%%2[fF]"), path:find("%%5[cC]")
  if not (has_slash or has_backslash) then
    return
  end
  -- Only routes that forward have names.
  local route = handle:streamInfo():routeName()
  if route == "" then
    return
  end
  local decoded = path:gsub("%%2[fF]", "/"):gsub("%%5[cC]", "/"):gsub("%%2[eE]", "."):gsub("//+", "/")
  if (decoded .. "/"):find("/%.%.?[/;]") then
    return refuse(handle, "decoded it has a segment . or ..")
  end
  -- A backend may decode only one of the two, and only a regex could take that reading but neither of the others.
  if has_slash and has_backslash and host:get(":regex") then
    return refuse(handle, "also an escaped backslash")
  end
  headers:replace(":path", decoded .. query)
  handle:clearRouteCache()
  -- The first call of this makes Envoy choose the route again.
  handle:metadata()
  local decoded_route = handle:streamInfo():routeName()
  if decoded_route == route then
    headers:replace(":path", target)
    handle:clearRouteCache()
  elseif decoded_route ~= "" then
    refuse(handle, "decoded it takes another route")
  end
end

---@param handle Handle
local function prepare(handle)
  local headers, host = handle:headers(), handle:virtualHost():metadata()
  remove_aliases(headers, host)
  headers:remove("x-envoy-is-timeout-retry")
  check_escaped_slashes(handle, headers, host)
  -- A backend may close an idle connection just as a request is sent. A retry policy cannot depend on the method.
  if SAFE_METHODS[headers:get(":method")] then
    headers:replace("x-envoy-retry-on", "reset")
  end
  -- A redirect keeps the request's port unless it names another.
  local authority, ports = (headers:get(":authority") or ""):gsub(":%d*$", "")
  if ports > 0 and handle:route():metadata():get("drop_port") then
    headers:replace(":authority", authority)
  end
end

-- After an error Envoy would forward the request unchecked.
---@param handle Handle
function envoy_on_request(handle)
  local succeeded, problem = pcall(prepare, handle)
  if not succeeded then
    handle:logErr(tostring(problem))
    handle:respond({ [":status"] = "500" }, "Steerway's request filter failed; it needs Envoy 1.36 or later\n")
  end
end
