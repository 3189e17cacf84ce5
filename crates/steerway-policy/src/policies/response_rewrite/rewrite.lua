-- Changes the URLs and the cookies in a backend's response.

---@type Variables
local variables = ...

-- Each replacement is two keys, under which the request has left its texts.
---@param handle Handle
---@param keys string[]
---@return string, string
local function texts(handle, keys)
  return variables.kept(handle, keys[1]) or "", variables.kept(handle, keys[2]) or ""
end

---@param text string
---@param from string
---@param to string
---@return string
local function with_prefix(text, from, to)
  return text:sub(1, #from) == from and to .. text:sub(#from + 1) or text
end

---@param handle Handle
---@param settings table
---@param cookie string
---@return string
local function rewritten(handle, settings, cookie)
  if settings.own_cookie and cookie:match("^[^=]*"):sub(1, #settings.own_cookie) == settings.own_cookie then
    return cookie
  end
  local changed = cookie:gsub("(;%s*(%a+)=)([^;]*)", function(start, name, value)
    if name:lower() == "path" and settings.cookie_path then
      local from, to = texts(handle, settings.cookie_path)
      return start .. with_prefix(value, from, variables.escape(to, ";"))
    elseif name:lower() == "domain" and settings.cookie_domain then
      local from, to = texts(handle, settings.cookie_domain)
      local dot, domain = value:match("^(%.?)(.*)$")
      if domain:lower() == from:match("^%.?(.*)$"):lower() then
        return start .. (to:find("^%.") and "" or dot) .. variables.escape(to, ";")
      end
    end
    return nil
  end)
  return changed
end

---@type Step
return {
  on_response = function(handle, settings, exchange)
    local headers = handle:headers()
    if exchange.is_local then
      return
    end
    local location, refresh = headers:get("location"), headers:get("refresh")
    if settings.location and location then
      headers:replace("location", with_prefix(location, texts(handle, settings.location)))
    end
    local delay, url = (refresh or ""):match("^(.-[uU][rR][lL]=)(.*)$")
    if settings.location and url then
      headers:replace("refresh", delay .. with_prefix(url, texts(handle, settings.location)))
    end
    if settings.cookie_path or settings.cookie_domain then
      variables.change_cookies(headers, function(cookie)
        return rewritten(handle, settings, cookie)
      end)
    end
  end,
}
