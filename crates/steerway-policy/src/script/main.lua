-- Runs the steps that the route has settings for.

---@class Step
---@field on_request? fun(handle: Handle, settings: table, exchange: Exchange)
---@field on_response? fun(handle: Handle, settings: table, exchange: Exchange)

-- What the steps share while they handle a request, or while they handle a response.
---@class Exchange
---@field auth_headers? table<string, string|string[]>
---@field is_finished? boolean
---@field is_local? boolean Whether the response is Envoy's own.
---@field after_body? fun()

---@type [string, Step][]
local STEPS = {}

local DETAILS = "x-steerway-response-details"

-- A backend's response has no details yet, or those of a backend. A route without backends adds no such header.
---@param headers Headers
---@return boolean
local function is_local(headers)
  local details = headers:get(DETAILS)
  headers:remove(DETAILS)
  return not (details == "=" or details == "=-" or details == "=via_upstream")
end

---@param handle Handle
---@param phase string
local function run(handle, phase)
  ---@type table<string, table>
  local settings = {}
  for name, value in pairs(handle:metadata()) do
    settings[name] = value
  end
  ---@type Exchange
  local exchange = { is_local = phase == "on_response" and is_local(handle:headers()) }
  for _, step in ipairs(STEPS) do
    local own, action = settings[step[1]], step[2][phase]
    if own and action then
      action(handle, own, exchange)
    end
  end
  -- Envoy sends the headers as soon as the first chunk is asked for.
  if exchange.after_body then
    if not exchange.is_finished then
      -- selene: allow(empty_loop)
      for _ in handle:bodyChunks() do
      end
    end
    exchange.after_body()
  end
end

-- After an error Envoy would forward the request unchecked.
---@param handle Handle
function envoy_on_request(handle)
  local succeeded, problem = pcall(run, handle, "on_request")
  if not succeeded then
    handle:logErr(tostring(problem))
    handle:respond({ [":status"] = "500" }, "a policy of this route has failed\n")
  end
end

---@param handle Handle
function envoy_on_response(handle)
  run(handle, "on_response")
end
