-- Drops the slash that ends a request's target, before the router makes a redirect of it.

---@type Step
return {
  on_request = function(handle)
    local headers = handle:headers()
    local trimmed = (headers:get(":path") or ""):match("^(.+)/$")
    if trimmed then
      headers:replace(":path", trimmed)
    end
  end,
}
