-- Leaves the value of each template in the dynamic metadata, where format strings and later steps find it.

---@type Variables
local variables = ...

---@type Step
return {
  on_request = function(handle, templates, exchange)
    for key, template in pairs(templates) do
      variables.keep(handle, key, variables.render(handle, template, exchange))
    end
  end,
}
