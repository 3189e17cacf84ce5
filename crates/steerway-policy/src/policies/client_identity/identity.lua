-- Refuses a client without the certificate that the route needs, and describes the certificate in headers.

---@type Variables
local variables = ...

---@type Step
return {
  on_request = function(handle, settings)
    if settings.is_required and variables.read(handle, "certificate_status") ~= "SUCCESS" then
      if settings.error_page then
        return handle:respond({ [":status"] = "302", location = variables.render(handle, settings.error_page) }, "")
      end
      return handle:respond({ [":status"] = "400" }, "a client certificate is required\n")
    end
    if settings.needs_subject and variables.read(handle, "certificate", "subjectPeerCertificate") == "" then
      return handle:respond({ [":status"] = "403" }, "a client certificate with a subject is required\n")
    end
    for name, template in pairs(settings.headers) do
      local value = variables.render(handle, template)
      if value ~= "" then
        handle:headers():replace(name, value)
      end
    end
  end,
}
