-- How events stand now. ARGV: for each, its token and the number of the state that it was seen in.
-- Returns five numbers for each: its state, or -1 if it has gone; its position; its attempts; when it
-- is due or finished; and its version.
--include events.version.lua
local NUMBER_OF = {}
for index, state in ipairs(STATES) do
  NUMBER_OF[state] = index - 1
end

local tokens = {}
for i = 1, #ARGV / 2 do
  tokens[i] = ARGV[2 * i - 1]
end
local tries = call('HMGET', endpoint .. 'tries', unpack(tokens))
local replays = call('HMGET', endpoint .. 'replays', unpack(tokens))

local numbers = {}
for i, token in ipairs(tokens) do
  local state = STATES[ARGV[2 * i] + 1]
  local position = call('ZSCORE', endpoint .. state, token)
  if not position then
    state, position = state_of(token)
  end
  local timer = IS_HISTORY[state] and 'history' or state == 'retrying' and 'due'
  numbers[5 * i - 4] = NUMBER_OF[state] or -1
  numbers[5 * i - 3] = position or 0
  numbers[5 * i - 2] = tonumber(tries[i] or usual_tries(state)) or 0
  numbers[5 * i - 1] = tonumber(timer and call('ZSCORE', endpoint .. timer, token) or 0)
  numbers[5 * i] = version_of(state, replays[i])
end
return numbers
