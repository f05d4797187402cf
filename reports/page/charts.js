'use strict';

// Text only ever becomes a text node, so nothing in a name can be markup.
function element(name, className, ...children) {
  const node = document.createElement(name);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

function shape(name, attributes, ...children) {
  const node = document.createElementNS('http://www.w3.org/2000/svg', name);
  for (const [key, value] of Object.entries(attributes)) node.setAttribute(key, value);
  node.append(...children);
  return node;
}

const note = text => element('p', 'quiet', text);
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const largest = (items, value) => items.reduce((most, item) => Math.max(most, value(item)), 0);

function table(heads, rows) {
  const row = (name, cells) => element('tr', '', ...cells.map(cell => element(name, '', cell)));
  return element('table', '', row('th', heads), ...rows.map(cells => row('td', cells)));
}

// Each row is a label, a value, and the value in words.
function barChart(rows) {
  const most = largest(rows, row => row[1]) || 1;
  return element('div', 'bars', ...rows.flatMap(([label, value, words]) => {
    const bar = element('div', 'bar');
    const name = element('span', '', label);
    bar.style.width = `${100 * value / most}%`;
    name.title = label;
    return [name, bar, element('span', '', words)];
  }));
}

function roundUp(value) {
  const unit = 10 ** Math.floor(Math.log10(value || 1));
  return [1, 1.4, 2, 3, 4, 5, 6, 8, 10].find(step => step * unit >= value) * unit;
}

// Each column has a label, a title, and one value for each series; a series is a name and a colour.
function columnChart(width, columns, series, format) {
  const height = 190, left = 58, top = 8, bottom = height - 22;
  const most = roundUp(largest(columns, column => sum(column.values, value => value)));
  const y = value => bottom - (bottom - top) * value / most;
  const step = Math.min((width - left) / columns.length, 48);
  const chart = shape('svg', {viewBox: `0 0 ${width} ${height}`, role: 'img', 'aria-label': series.map(([name]) => name).join(', ')});
  for (const value of [0, most / 2, most])
    chart.append(shape('line', {x1: left, x2: width, y1: y(value), y2: y(value)}),
                 shape('text', {x: left - 6, y: y(value) + 4, 'text-anchor': 'end'}, format(value)));
  let labelled = {x: -Infinity};
  columns.forEach((column, index) => {
    const x = left + index * step;
    const group = shape('g', {}, shape('title', {}, column.title));
    let base = 0;
    column.values.forEach((value, at) => {
      group.append(shape('rect', {x, width: step * 0.8, y: y(base + value), height: y(base) - y(base + value), fill: series[at][1]}));
      base += value;
    });
    chart.append(group);
    if (column.label !== labelled.label && x - labelled.x > 12 * column.label.length && x + 7 * column.label.length < width) {
      chart.append(shape('text', {x, y: height - 5}, column.label));
      labelled = {x, label: column.label};
    }
  });
  const legend = series.flatMap(([name, colour]) => {
    const key = element('span', 'key');
    key.style.background = colour;
    return [key, name];
  });
  return element('div', '', chart, element('p', 'quiet', ...legend));
}
