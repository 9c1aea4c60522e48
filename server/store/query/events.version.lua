-- A number that differs once an event has another state, or has been replayed. Without a replay, an
-- event only returns to a state in which it waits.
local function version_of(state, replays)
  local version = #STATES * tonumber(replays or 0)
  for index, each in ipairs(STATES) do
    version = version + (each == state and index or 0)
  end
  return version
end
