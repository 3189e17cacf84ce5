-- Runs once for each request that has a route, before the router. Each call into Envoy is dear, so an ordinary
-- request makes few.

-- Set to true where a virtual host may have suspects. Only the host names them, since Envoy may run an old host with a
-- new route table.
local HAS_SUSPECTS = false

-- Only the router may set it.
local TIMEOUT_RETRY = "x-envoy-is-timeout-retry"

---@type table<string, boolean>
local NO_SUSPECTS = {}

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
---@param name string
---@param host Metadata
---@return boolean
local function is_alias(name, host)
  local dashed = name:gsub("%W", "-")
  local spellings = host:get(dashed)
  if spellings then
    return not spellings[name]
  end
  return name ~= dashed and is_set_by_envoy(dashed)
end

---@param handle Handle
---@param reason string
local function refuse(handle, reason)
  handle:respond({ [":status"] = "400" }, "the path has escapes or parameters, and " .. reason .. "\n")
end

-- The routes of one rule share a name.
---@param handle Handle
---@param metadata Metadata
---@return string
local function route_id(handle, metadata)
  return handle:streamInfo():routeName() .. " " .. (metadata:get("index") or "")
end

---@param digits string
---@return string
local function unescape_sign(digits)
  local sign = string.char(tonumber(digits, 16))
  return sign:find("[ !$&'()*+,:;=@%[%]]") and sign or "%" .. digits:upper()
end

-- A backend may or may not decode %2F and %5C, so a request is forwarded only if both readings take one route. Other
-- signs, such as %3A, count only where decoding them leads to a guard, and so do parameters such as ;a=b, which
-- servlet containers remove. Returns true if the request keeps its route.
---@param handle Handle
---@param headers Headers
---@param target string
---@param has_lost_header boolean
---@return boolean?
local function check_path(handle, headers, target, has_lost_header)
  local path, query = target:match("^([^?]*)(.*)$")
  local host = handle:virtualHost():metadata()
  local has_slash, has_backslash = path:find("%%2[fF]"), path:find("%%5[cC]")
  local with_signs = path:gsub("%%(%x%x)", unescape_sign)
  local has_signs = with_signs ~= path and host:get(":signs")
  local has_escapes = has_slash or has_backslash or has_signs
  local has_parameters = path:find(";", 1, true) and (host:get(":guards") or path:find("/%.%.?;"))
  if not (has_escapes or has_parameters) then
    return
  end
  local metadata = handle:route():metadata()
  if metadata:get("local") then
    return
  end
  local route = route_id(handle, metadata)
  local decoded = has_signs and with_signs or path
  decoded = decoded:gsub("%%2[fF]", "/"):gsub("%%5[cC]", "/"):gsub("%%2[eE]", "."):gsub("//+", "/")
  if (decoded .. "/"):find("/%.%.?[/;]") then
    return refuse(handle, "decoded it has a segment . or ..")
  end
  -- A backend may decode only one of the two, and only a regex could take that reading but neither of the others.
  if has_slash and has_backslash and host:get(":regex") then
    return refuse(handle, "they are of both a slash and a backslash")
  end
  -- Envoy can be asked for only one other reading.
  if has_escapes and has_parameters then
    return refuse(handle, "it has both")
  elseif has_parameters then
    decoded = path:gsub(";[^/]*", ""):gsub("//+", "/")
  end
  -- Without that header, the path as it is written might not lead back to the first route.
  if has_lost_header and host:get(":matches_suspects") then
    return refuse(handle, "the request has a header that clients may not send")
  end
  headers:replace(":path", decoded .. query)
  handle:clearRouteCache()
  -- Only the first call of this makes Envoy choose the route again, and `handle:route()` keeps the first route.
  metadata = handle:metadata()
  local counts = has_slash or has_backslash or metadata:get(has_parameters and "guards" or "signs")
  if route_id(handle, metadata) == route or not counts then
    headers:replace(":path", target)
    handle:clearRouteCache()
    return true
  end
  -- Envoy has chosen the filters by the first route, so no other route's guards would run.
  local is_unguarded_answer = metadata:get("local") and not metadata:get("guarded")
  if handle:streamInfo():routeName() ~= "" and not is_unguarded_answer then
    refuse(handle, "decoded it takes another route")
  end
end

---@param handle Handle
local function prepare(handle)
  local headers = handle:headers()
  local method, target, authority = "", "", ""
  ---@type string[]?
  local suspects
  local of_host = HAS_SUSPECTS and handle:virtualHost():metadata():get(":suspects") or NO_SUSPECTS
  for name, value in pairs(headers) do
    if name == ":method" then
      method = value
    elseif name == ":path" then
      target = value
    elseif name == ":authority" then
      authority = value
    elseif name == TIMEOUT_RETRY or of_host[name] or name:find("[^%w:-]") then
      suspects = suspects or {}
      suspects[#suspects + 1] = name
    end
  end
  local has_lost_header = false
  if suspects then
    local host = handle:virtualHost():metadata()
    for _, name in ipairs(suspects) do
      if name == TIMEOUT_RETRY or is_alias(name, host) then
        headers:remove(name)
        has_lost_header = true
      end
    end
  end
  local is_forwarded = target:find("^[^?]*[%%;]") and check_path(handle, headers, target, has_lost_header)
  -- A backend may close an idle connection just as a request is sent. A retry policy cannot depend on the method.
  if SAFE_METHODS[method] then
    headers:replace("x-envoy-retry-on", "reset")
  end
  -- A redirect keeps the request's port unless it names another.
  local port = authority:find(":%d*$")
  if port and not is_forwarded and handle:metadata():get("drop_port") then
    headers:replace(":authority", authority:sub(1, port - 1))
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
