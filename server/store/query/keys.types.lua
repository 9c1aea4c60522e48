-- Redis does not say which key has the wrong type, and never rolls back a script that fails on one.
local HASHES = { 'events', 'tries', 'replays', 'claims', 'flags', 'keys', 'bursts' }
local SORTED_SETS = { 'due', 'history', 'by_key', 'ready_keys', 'due_keys', 'erasures', unpack(STATES) }

local function is_not(type, key)
  local found = call('TYPE', key).ok
  return found ~= type and found ~= 'none'
end

-- Returns the first of the endpoint's keys that another program has written over, or nil.
local function wrong_key()
  for type, names in pairs({ hash = HASHES, zset = SORTED_SETS, set = { 'changed_keys' } }) do
    for _, name in ipairs(names) do
      if is_not(type, endpoint .. name) then
        return endpoint .. name
      end
    end
  end
end
