/** Makes files of each kind that has to survive a transfer, in `out`. */
const MAKE_ODD_FILES = `mkdir -p out/empty out/locked && cd out
printf 'a\\r\\nb' > 'звіт 日本.txt'; echo 'echo ran' > -run.sh; chmod 751 ./-run.sh
echo kept > locked/secret; chmod 400 locked/secret; ln -s locked/secret link; ln -s /nowhere dangling
ln ./-run.sh twin; echo long > ${"n".repeat(200)}`;

export const DESCRIBE_ODD_FILES = `cd out; ./-run.sh; stat -c '%a %h' ./-run.sh locked/secret; test -d empty
readlink link; readlink dangling; cat link nnn*; wc -c < 'звіт 日本.txt'`;

export const ODD_FILES = "ran\n751 2\n400 1\nlocked/secret\n/nowhere\nkept\nlong\n4\n";

export const handOnOddFiles = {
  make: { artifacts: "out", steps: [{ run: MAKE_ODD_FILES }] },
  read: { needs: "make", steps: [{ run: DESCRIBE_ODD_FILES }] },
};

export const linesOf = (task, text) => text.replaceAll(/^(?=.)/gm, `[${task}] `);
