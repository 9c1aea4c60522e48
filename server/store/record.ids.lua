-- Finds the keys of an event's id and guard from its record, as record.c and command.c lay them out.
local function base64(digest)
  local LETTERS = 'ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/'
  local padded, letters = digest .. string.rep('\0', 18), {}
  for i = 0, 21 do
    local first = math.floor(i * 6 / 8) + 1
    local index = bit.band(bit.rshift(padded:byte(first) * 256 + padded:byte(first + 1), 10 - i * 6 % 8), 63) + 1
    letters[i + 1] = LETTERS:sub(index, index)
  end
  return table.concat(letters)
end

-- The second is nil for an event with no guard. A record that is cut short raises an error.
local function id_keys_of(record)
  local guard_at = record:byte(1) == 1 and 43 or 52
  local has_guard = struct.unpack('<i8', record, 19) > 0
  return endpoint .. 'id:' .. base64(record:sub(27, 42)),
      has_guard and endpoint .. 'guard:' .. base64(record:sub(guard_at, guard_at + 15)) or nil
end
