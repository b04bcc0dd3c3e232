// Loaded before `berth`, to print every command with each of its flags in place of running one.
const { Command } = require('node:module').createRequire(process.argv[1])('commander');

function flagsOf(command, path) {
  const own = command.options.flatMap(({ short, long }) => [short, long].filter(Boolean));
  const inner = command.commands.flatMap((each) =>
    [each.name(), ...each.aliases()].flatMap((name) => flagsOf(each, [...path, name])),
  );
  return [path.join(' '), ...own.map((flag) => [...path, flag].join(' ')), ...inner];
}

Command.prototype.parseAsync = async function () {
  console.log(JSON.stringify(flagsOf(this, [])));
};
