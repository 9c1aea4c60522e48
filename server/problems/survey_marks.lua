-- Sets the marks in ARGV, each a field and a value. Returns { all marks, the store's endpoints }.
-- The hash 'problems' holds marks. A mark's value starts with a time, and only a later one replaces it.
local marks = store .. 'problems'

local function time_of(value)
  return tonumber(value:match('^%d+')) or 0
end

-- A mark is less important than the survey, so one that Redis will not take is left for the next.
local function set_mark(field, value)
  local before = redis.pcall('HGET', marks, field)
  if type(before) ~= 'string' or time_of(before) < time_of(value) then
    redis.pcall('DEL', type(before) == 'table' and marks or endpoint .. 'nothing')
    redis.pcall('HSET', marks, field, value)
  end
end

for i = 1, #ARGV, 2 do
  set_mark(ARGV[i], ARGV[i + 1])
end

local function list(...)
  local found = redis.pcall(...)
  return found.err and {} or found
end
return { list('HGETALL', marks), list('SMEMBERS', store .. 'endpoints') }
