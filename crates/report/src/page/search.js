// Which hits a search finds. A whole name counts before a place, and a place before part of a name.

const lower = (text) => text?.toLowerCase();
const bare = (chrom) => lower(chrom)?.replace(/^chr/, "");
const namesOf = ({ id, gene }) => (gene === null ? [lower(id)] : [lower(id), lower(gene)]);
const isNamed = (name) => (variant) => namesOf(variant).includes(name);

// chr7, 7:38990980 or chr7:38000000-41000000, as a test of a variant.
function placeTest(term, variants) {
  const [, chrom, from, to = from] = term.replaceAll(",", "").match(/^([^:]+):(\d+)(?:[-–](\d+))?$/) ?? [];
  const isOn = (name) => (variant) => bare(variant.chrom) === bare(name);
  if (chrom) {
    // An ID such as 7:38990980:A:G is a place too.
    const isSpelt = ({ id }) => bare(id).startsWith(`${bare(term)}:`);
    return (variant) => (isOn(chrom)(variant) && variant.pos >= +from && variant.pos <= +to) || isSpelt(variant);
  }
  const isChromosome = /^chr(\d+|x|y|mt?)$/.test(term) || (term.startsWith("chr") && variants.some(isOn(term)));
  return isChromosome ? isOn(term) : null;
}

function termTest(term, variants) {
  if (variants.some(isNamed(term))) return isNamed(term);
  return placeTest(term, variants) ?? ((variant) => namesOf(variant).some((name) => name.includes(term)));
}

// Whether each test has a member of its own.
const pairOff = ([test, ...others], members) =>
  !test ||
  members.some(
    (member) =>
      test(member) &&
      pairOff(
        others,
        members.filter((other) => other !== member),
      ),
  );

function hitTest(query, variants) {
  const text = lower(query.trim());
  if (variants.some(isNamed(text))) return ({ members }) => members.some(isNamed(text));
  const [, cause] = text.match(/^given\s+(.+)/) ?? [];
  if (cause) return (hit) => lower(hit.cause?.name) === cause || lower(hit.cause?.condition) === text;
  const words = text.split(/\s+/).filter(Boolean);
  const terms = words.filter((word, at) => word !== "×" && (word !== "x" || at === 0));
  const tests = terms.map((term) => termTest(term, variants));
  if (terms.length < words.length) return ({ members }) => pairOff(tests, members);
  return ({ members }) => tests.every((test) => members.some(test));
}
