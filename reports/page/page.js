const figures = JSON.parse(document.getElementById('figures').textContent);
const tests = figures.tests.map(([id, seconds, flakes, runs, catches, why]) => ({id, seconds, flakes, runs, catches, why}));
const rules = ['no trace yet', 'code changed', 'an input changed', 'incomplete or old trace', 'fingerprint changed',
               'a change may reach it', 'a file that traces do not show', 'an outside peer', 'failed last time, or always'];

const show = (id, ...children) => document.getElementById(id).replaceChildren(...children);
const widthOf = id => Math.max(document.getElementById(id).clientWidth, 300);
const day = time => new Date(time).toISOString().slice(0, 10);
const percent = share => `${Math.round(100 * share)}%`;
const count = (number, noun) => `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
const best = (items, value, limit = 8) => items.filter(value).sort((a, b) => value(b) - value(a)).slice(0, limit);

function duration(seconds) {
  const [size, unit] = [[3600, 'h'], [120, 'min'], [1, 's']].find(([least]) => seconds >= least) || [0.001, 'ms'];
  return seconds ? `${Number((seconds / (unit === 'min' ? 60 : size)).toPrecision(3))} ${unit}` : '0';
}

// Main's full runs skip nothing by design, and a run without a store could not.
const selective = figures.runs.filter(run => run.mode !== 'full' && run.hadStore);
const misses = figures.runs.flatMap(run => [...run.misses.map(id => [id, day(run.time), 'unexplained']),
                                            ...run.flakyMisses.map(id => [id, day(run.time), 'flaky'])]).reverse();
const causes = [...figures.incomplete.reduce((groups, test) => groups.set(test.cause, (groups.get(test.cause) || new Set()).add(test)), new Map())]
  .map(([cause, members]) => ({cause, members: [...members], seconds: sum([...members], test => test.seconds)}))
  .sort((a, b) => b.seconds - a.seconds);
const byRule = rules.map((words, index) => [`R${index + 1} ${words}`, sum(selective, run => run.rules[index])]);

function showSavings() {
  if (!selective.length)
    return show('saved', element('p', 'big quiet', 'Not known yet'), note('Put "reckon run --" before your test command, and run it twice.'));
  const all = sum(selective, run => run.all), own = sum(selective, run => run.own);
  const saved = all - sum(selective, run => run.byFunction) - own;
  const tense = selective.every(run => run.mode === 'live') ? '' : 'would be ';
  show('saved', element('p', saved > 0 ? 'big good' : 'big bad', saved > 0 ? percent(saved / all) : 'None'),
       element('p', '', saved > 0 ? `${duration(saved)} of ${duration(all)} ${tense}saved in ${count(selective.length, 'run')}, after reckon's own ${duration(own)}.`
                                  : `reckon's own ${duration(own)} is more than it spares of ${duration(all)}.`),
       note(`Skipping by whole programs would save ${percent(1 - sum(selective, run => run.byModule) / (all || 1))}.`));
}

function showSafety() {
  const open = figures.bars.filter(bar => !bar.passed);
  const unexplained = misses.filter(miss => miss[2] === 'unexplained').length;
  const [verdict, tone] = !open.length ? ['Yes', 'good'] : unexplained ? ['No', 'bad'] : ['Not yet', ''];
  show('safe', element('p', `big ${tone}`, verdict),
       element('p', '', `${count(unexplained, 'failure')} would have been skipped in ${count(figures.runs.length, 'run')}.`),
       note(open.length ? `Still to clear: ${open.map(bar => bar.bar).join(', ')}.` : 'Every bar of the gate is cleared.'));
  show('gate', table(['', 'Bar', 'Measured', 'Needs'],
                     figures.bars.map(bar => [element('span', bar.passed ? 'good' : 'bad', bar.passed ? '✓' : '✗'), bar.bar, bar.measured, bar.threshold])));
  show('misses', misses.length ? table(['Test', 'Day', 'Kind'], misses.slice(0, 10)) : note('No test has failed that reckon would have skipped.'));
}

function showAdvice() {
  const whole = tests.filter(test => !test.id.includes('::'));
  const [slowest] = best(whole, test => test.seconds, 1);
  const share = slowest ? slowest.seconds / sum(whole, test => test.seconds) : 0;
  const selected = sum(byRule, rule => rule[1]);
  const flaky = tests.filter(test => test.flakes).length;
  const advice = [
    causes.length && `${count(causes[0].members.length, 'test')} (${duration(causes[0].seconds)}) always run: ${causes[0].cause}. ${causes[0].members[0].cure}`,
    share > 0.25 && whole.length > 1 && !tests.some(test => test.id.startsWith(`${slowest.id}::`)) &&
      `${slowest.id} is ${percent(share)} of the suite's time, and runs as a whole. Split it into tests or cases.`,
    byRule[2][1] > selected / 4 && `Changed inputs cause ${percent(byRule[2][1] / selected)} of selections. "reckon explain" names them, and [ignore] drops those that do not matter.`,
    byRule[4][1] > selected / 10 && 'The fingerprint changes often. Check [fingerprint] in reckon.ini.',
    flaky && `Fix the ${count(flaky, 'flaky test')}: a test runs again after each failure.`,
  ].filter(Boolean).slice(0, 3);
  show('advice', ...(advice.length ? advice.map(text => element('p', '', text))
                                   : [note(selective.length ? 'Nothing stands out: what runs is what your changes reach.' : 'Nothing to say yet.')]));
}

function showRuns() {
  const size = Math.ceil(selective.length / 120);
  const columns = [];
  for (let start = 0; start < selective.length; start += size) {
    const runs = selective.slice(start, start + size);
    const mean = value => sum(runs, value) / runs.length;
    const ran = mean(run => run.byFunction), own = mean(run => run.own), all = mean(run => run.all);
    columns.push({label: day(runs[0].time), values: [ran, own, Math.max(all - ran - own, 0)],
                  title: `${day(runs[0].time)}: ${duration(ran)} of ${duration(all)}, and ${duration(own)} for reckon`});
  }
  show('runs', columns.length ? columnChart(widthOf('runs'), columns, [['tests that ran', 'var(--ran)'], ["reckon's own", 'var(--own)'], ['saved', 'var(--saved)']], duration)
                              : note('No run has had traces to go by yet.'),
       size > 1 ? note(`Each column is the mean of ${size} runs.`) : '');
  const used = best(byRule, rule => rule[1], rules.length);
  show('rules', used.length ? barChart(used.map(([name, number]) => [name, number, number.toLocaleString('en')])) : note('No test has been selected.'));
}

function showTests() {
  const slow = best(tests, test => test.seconds), flaky = best(tests, test => test.flakes / test.runs);
  show('incomplete', causes.length ? barChart(causes.map(({cause, members}) => [cause, members.length, count(members.length, 'test')]))
                                   : note(tests.length ? 'None.' : 'No test is known yet.'));
  show('slow', slow.length ? barChart(slow.map(test => [test.id, test.seconds, duration(test.seconds)])) : note('No test is known yet.'));
  show('flaky', flaky.length ? barChart(flaky.map(test => [test.id, test.flakes / test.runs, `${test.flakes} in ${test.runs}`]))
                             : note('No test has both passed and failed at one commit.'));
}

function showCoverage() {
  const columns = figures.coverage.slice(-60).map(({time, functions, uncovered}) =>
    ({label: day(time), values: [1 - uncovered / (functions || 1)], title: `${day(time)}: ${uncovered} of ${functions} uncovered`}));
  show('coverage', columns.length ? columnChart(widthOf('coverage'), columns, [[`covered: now ${percent(columns.at(-1).values[0])}`, 'var(--ran)']], percent)
                                  : note('Run "reckon coverage" on main to start this trend.'));
}

function showLanes() {
  const last = figures.lanes.filter(lane => lane.commit === figures.lanes.at(-1).commit).sort((a, b) => a.lane - b.lane);
  if (!last.length) return show('lanes', note('No run has used --lane.'));
  show('lanes', barChart(last.map(lane => [`lane ${lane.lane}${lane.planned ? `, planned at ${duration(lane.planned)}` : ''}`, lane.spent, duration(lane.spent)])),
       ...(figures.health.healthy ? [element('p', 'good', 'The model is healthy.')] : figures.health.faults.map(fault => element('p', 'bad', `Unhealthy: ${fault}.`))));
}

function showFound() {
  const words = document.getElementById('search').value.toLowerCase().split(' ');
  const found = tests.filter(test => words.every(word => test.id.toLowerCase().includes(word)));
  const now = why => why === null ? 'known from reports only' : why ? `runs: ${why}` : 'skipped';
  show('found', found.length ? table(['Test', 'Time', 'Catches', 'Flakes', 'Now'],
                                     found.slice(0, 20).map(test => [test.id, duration(test.seconds), test.catches, test.flakes, now(test.why)])) : '',
       note(found.length > 20 ? `The first 20 of ${count(found.length, 'test')}.` : `${count(found.length, 'test')}.`));
}

document.title = `reckon: ${figures.project}`;
show('title', document.title);
show('span', figures.runs.length ? `${count(figures.runs.length, 'run')} from ${day(figures.runs[0].time)} to ${day(figures.runs.at(-1).time)}` : day(figures.time));
document.getElementById('search').value = new URLSearchParams(location.hash.slice(1)).get('test') || '';
document.getElementById('search').addEventListener('input', showFound);
[showSavings, showSafety, showAdvice, showRuns, showTests, showCoverage, showLanes, showFound].forEach(step => step());
