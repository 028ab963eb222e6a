import { expect, test } from "vitest";
import { JsonSizeError, parseKeepingData } from "./keep-data.ts";

const limits = { containers: 3, members: 4, dataLength: 100 };

test.each(["[{},{}]", "[1,2,3,4]", '{"data":[{},{},{},{},{}]}'])("%s is within the limits", (text) => {
  expect(parseKeepingData(text, limits)).toEqual(parseKeepingData(text));
});

test.each(["[{},{},[]]", "[1,2,3,4,5]", '{"data":0,"data":0,"data":0,"data":0,"data":0}'])(
  "%s is not",
  (text) => {
    expect(() => parseKeepingData(text, limits)).toThrow(JsonSizeError);
  },
);
