// Runs WEKA through its public API, with the paper's settings. One tab-separated request a line on standard
// input gets one line of JSON on standard output.

import java.io.BufferedReader;
import java.io.FileReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.Arrays;
import java.util.Timer;
import java.util.TimerTask;
import weka.classifiers.Classifier;
import weka.classifiers.meta.FilteredClassifier;
import weka.classifiers.meta.Vote;
import weka.classifiers.rules.DecisionTable;
import weka.classifiers.rules.JRip;
import weka.classifiers.rules.PART;
import weka.core.AdditionalMeasureProducer;
import weka.core.Instances;
import weka.filters.Filter;
import weka.filters.supervised.attribute.Discretize;

public class WekaDriver {
    static Instances data;

    static Classifier learner(String name, int seed) {
        if (name.endsWith("-nominal")) {
            FilteredClassifier filtered = new FilteredClassifier();
            filtered.setFilter(new Discretize());
            filtered.setClassifier(learner(name.replace("-nominal", "-raw"), seed));
            filtered.setSeed(seed);
            return filtered;
        }
        switch (name) {
            case "decision-table":
                return new DecisionTable();
            case "jrip-raw":
                JRip jrip = new JRip();
                jrip.setOptimizations(5);
                jrip.setSeed(seed);
                return jrip;
            case "part-raw":
                return new PART();
            case "vote-raw":
                Vote vote = new Vote();
                vote.setClassifiers(new Classifier[] {
                    learner("decision-table", seed), learner("jrip-raw", seed), learner("part-raw", seed)});
                return vote;
            default:
                throw new IllegalArgumentException(name);
        }
    }

    static int rules(Classifier model) {
        if (model instanceof FilteredClassifier) return rules(((FilteredClassifier) model).getClassifier());
        if (model instanceof Vote) return Arrays.stream(((Vote) model).getClassifiers()).mapToInt(m -> rules(m)).sum();
        return (int) ((AdditionalMeasureProducer) model).getMeasure("measureNumRules");
    }

    // `marks` has a character a row: 1 to train on it, 0 to test on it.
    static Instances part(String marks, char wanted) {
        Instances rows = new Instances(data, 0);
        for (int row = 0; row < data.size(); row++) if (marks.charAt(row) == wanted) rows.add(data.get(row));
        return rows;
    }

    static String cuts(String marks) throws Exception {
        Instances train = part(marks, '1');
        Discretize filter = new Discretize();
        filter.setInputFormat(train);
        Filter.useFilter(train, filter);
        double[][] cuts = new double[data.numAttributes() - 1][];
        Arrays.setAll(cuts, column -> filter.getCutPoints(column) == null ? new double[0] : filter.getCutPoints(column));
        return Arrays.deepToString(cuts);
    }

    // The time is this thread's alone, so WEKA is not charged for its garbage collector or compiler.
    // Past `limit` seconds it answers with no rules, and exits.
    static String fit(String name, String marks, int seed, double limit) throws Exception {
        Instances train = part(marks, '1'), test = part(marks, '0');
        Classifier model = learner(name, seed);
        ThreadMXBean clock = ManagementFactory.getThreadMXBean();
        long start = clock.getCurrentThreadCpuTime(), thread = Thread.currentThread().getId();
        Timer watch = new Timer(true);
        watch.schedule(new TimerTask() {
            public void run() {
                double used = (clock.getThreadCpuTime(thread) - start) * 1e-9;
                if (used < limit) return;
                System.out.println("{\"seconds\": " + used + ", \"rules\": 0, \"probabilities\": []}");
                Runtime.getRuntime().halt(0);
            }
        }, 500, 500);
        model.buildClassifier(train);
        watch.cancel();
        double seconds = (clock.getCurrentThreadCpuTime() - start) * 1e-9;
        double[][] probabilities = new double[test.size()][];
        for (int row = 0; row < test.size(); row++) probabilities[row] = model.distributionForInstance(test.get(row));
        return "{\"seconds\": " + seconds + ", \"rules\": " + rules(model)
            + ", \"probabilities\": " + Arrays.deepToString(probabilities) + "}";
    }

    public static void main(String[] arguments) throws Exception {
        java.util.logging.LogManager.getLogManager().reset(); // its linear algebra warns of absent native code
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        for (String line; (line = input.readLine()) != null;) {
            String[] request = line.split("\t");
            if (request[0].equals("load")) {
                data = new Instances(new BufferedReader(new FileReader(request[1])));
                data.setClassIndex(data.numAttributes() - 1);
                System.out.println(data.size());
            } else if (request[0].equals("cuts")) {
                System.out.println(cuts(request[1]));
            } else {
                double limit = Double.parseDouble(request[4]);
                System.out.println(fit(request[1], request[2], Integer.parseInt(request[3]), limit));
            }
        }
    }
}
